"""Tells the user what a review would send to a language model, and what it would cost."""

from pathlib import PurePath

from hopcite.agent.review_run import Cell
from hopcite.models.chat_protocol import Backend
from hopcite.render.wording import counted

DOCUMENTS_SHOWN = 20

# A typical cell: a plan, a draft and a check, over the passages of the first search.
CALLS, PASSAGES = 3, 10
INSTRUCTION_TOKENS, PASSAGE_TOKENS, REPLY_TOKENS = 1_000, 400, 400


def describe_plan(cells: list[Cell], backend: Backend, limit: float) -> str:
    sources = [row.source for row in {id(cell.row): cell.row for cell in cells}.values()]
    names = ", ".join(PurePath(source).name for source in sources[:DOCUMENTS_SHOWN])
    if len(sources) > DOCUMENTS_SHOWN:
        names += f" and {len(sources) - DOCUMENTS_SHOWN:,} more"
    cost = "Its price is unknown, so no cost limit applies."
    if backend.price:
        calls, passages = CALLS * len(cells), sum(min(cell.passages, PASSAGES) for cell in cells)
        sent = calls * INSTRUCTION_TOKENS + passages * PASSAGE_TOKENS
        dollars = backend.price.of(sent, calls * REPLY_TOKENS)
        cost = f"That costs roughly ${dollars:,.2f}, and stops at ${limit:,.2f}."
    return (
        f"Text from {counted(len(sources), 'document')} goes to {backend.destination} "
        f"({names}), for {backend.name} to fill {counted(len(cells), 'cell')}. {cost}"
    )
