"""What summaries cost a million document tokens: python -m benchmarks.summary_cost INDEX...

Summarises a copy of each index against the tests' loopback server, which bills the requests that
it is sent at four bytes a token, keeps a prompt cache, and gives every summary the 35 words that
the prompt allows. Nothing is sent to Anthropic. Thinking tokens are not counted.
"""

import os
import shutil
import sys
import tempfile

from hopcite import Researcher
from hopcite.core.events import ignore
from hopcite.core.records import EVERYTHING
from hopcite.core.types import IngestReport
from hopcite.ingest.revision import stored_text
from hopcite.ingest.summaries import summarise
from tests.support.anthropic_server import BYTES_PER_TOKEN, KEY, AnthropicServer, summaries

LONGEST_SUMMARY = " ".join(["report"] * 35)


def measure(index, server):
    with tempfile.TemporaryDirectory() as copy, Researcher(copy) as researcher:
        shutil.copytree(index, copy, dirs_exist_ok=True)
        store, report = researcher.store, IngestReport()
        documents = list(store.documents(EVERYTHING))
        revisions = store.revisions([document.key for document in documents])
        tokens = sum(len(stored_text(r.chunks).encode()) for r in revisions) / BYTES_PER_TOKEN
        paths = list({document.path for document in documents})
        server.calls.clear()
        summarise(store, paths, researcher.chat("cheap"), report, lambda _: True, ignore)
    if report.warnings:
        raise SystemExit("\n".join(report.warnings))
    usage = report.usage
    cached = sum(call.usage["cache_read_input_tokens"] or 0 for call in server.calls)
    print(
        f"{index}: {tokens:,.0f} document tokens, {usage.calls:,} requests, "
        f"{usage.input_tokens:,} tokens in ({cached:,} from the cache), {usage.output_tokens:,} "
        f"out: ${usage.dollars:.2f}, or ${1e6 * usage.dollars / tokens:.2f} a million"
    )


if __name__ == "__main__":
    with AnthropicServer() as loopback:
        os.environ.update(ANTHROPIC_BASE_URL=loopback.url, ANTHROPIC_API_KEY=KEY)
        os.environ.pop("HOPCITE_BASE_URL", None)
        loopback.will(summarise=summaries(LONGEST_SUMMARY))
        for argument in sys.argv[1:]:
            measure(argument, loopback)
