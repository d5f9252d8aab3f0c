"""examples/tour.ipynb in a real kernel, with the real models."""

import shutil

import nbformat
from nbclient import NotebookClient
from selectolax.lexbor import LexborHTMLParser as Parsed

from tests.support.servers import ROOT

INTERRUPTED = """
import os, signal
from hopcite.core.events import HopFound

def interrupt(event):
    if isinstance(event, HopFound) and not sent:
        sent.append(os.kill(os.getpid(), signal.SIGINT))

sent = []
try:
    researcher.ask(question, listener=interrupt)
except KeyboardInterrupt:
    print("interrupted")
print(researcher.ask(question).citations == answer.citations)
"""


class Watching(NotebookClient):
    def process_message(self, message, cell, index):
        if message["msg_type"] == "update_display_data":
            self.updates.append(message["content"]["data"]["text/html"])
        return super().process_message(message, cell, index)


def test_the_tour_runs_shows_progress_and_survives_an_interrupt(tmp_path):
    shutil.copytree(ROOT / "examples" / "corpus", tmp_path / "corpus")
    notebook = nbformat.read(ROOT / "examples" / "tour.ipynb", as_version=4)
    notebook.cells.append(nbformat.v4.new_code_cell(INTERRUPTED))
    client = Watching(notebook, timeout=600, resources={"metadata": {"path": str(tmp_path)}})
    client.updates = []
    client.execute()

    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    shown = Parsed("".join(output.get("data", {}).get("text/html", "") for output in outputs))
    assert shown.css(".hc-trail .hc-entity")
    assert any("Veltmark Energy" in mark.text() for mark in shown.css("mark"))
    assert any("$590" in mark.text() for mark in shown.css(".mathjax_ignore mark"))
    assert any("Embedding" in update for update in client.updates)
    assert any(Parsed(update).css(".hc-hops li") for update in client.updates)
    assert not shown.css("progress")
    assert "".join(output.get("text", "") for output in outputs) == "interrupted\nTrue\n"
