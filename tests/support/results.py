"""Results made by hand, and a small folder whose answer needs two documents."""

import sys

from hopcite.core.types import Answer, Citation, Claim, Coverage, Hop, Link, Passage, Skipped

HOSTILE = '=1+1 <script>alert(1)</script><img src=x onerror="alert(1)"> \x1b[31m $5 and $6 [1](x)'
QUESTION = "Who owns the maker of the Drover battery?"
MAKER = "The Drover battery is made by Veltmark Energy."
OWNER = "Greyfell Capital owns Veltmark Energy."

# The command line, with the stand-in embedder and reasoner.
COMMAND = [
    sys.executable,
    "-c",
    "import hopcite.models.embedders as e, tests.support.embedders as t;"
    "e.load_embedder = lambda _: t.HashEmbedder();"
    "import hopcite.agent.extractive as x, tests.support.reasoners as r;"
    "x.ExtractiveReasoner = r.WordReasoner;"
    "from hopcite.interfaces.cli.app import main; main()",
]


def write_folder(write):
    write("open/owners.txt", f"Bees swarm in summer. {OWNER} Hives need shade.")
    write("secret/pay.txt", "The Drover battery bonus is paid to Zanzibar Holdings.")
    return write("open/maker.txt", f"Spring was wet. {MAKER} Summer was dry.").parent


def answer_saying(text, claim=None):
    """Every field that can hold a user's words holds `text`."""
    where = {"source": text, "page": 2, "location": text, "title": text}
    citation = Citation(id=f"p1:7-{7 + len(text)}", quote=text, **where)
    return Answer(
        id="a1",
        question=text,
        status="answered",
        text=f"{text} [1]",
        claims=[Claim(text=claim or f"{text}!", citation_ids=[citation.id])],
        citations=[citation],
        passages=[Passage(id="p1", text=f"Before {text} after", score=1, link=text, **where)],
        hops=[
            Hop(
                question=text,
                tools=["graph"],
                found=[text],
                entity=text,
                links=[Link(entity=text, source="first.txt", target=text)],
            )
        ],
        missing=[text],
        warnings=[text],
        coverage=Coverage(unread=[Skipped(source=text, reason=text)]),
        model=text,
    )


def pdf_of(*pages):
    from fpdf import FPDF

    pdf = FPDF()
    pdf.set_font("Helvetica", size=12)
    for text in pages:
        pdf.add_page()
        pdf.multi_cell(0, 8, text)
    return bytes(pdf.output())
