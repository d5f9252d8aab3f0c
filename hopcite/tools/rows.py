"""A table's rows are separate records: what one says of a name, the others do not."""

from hopcite.core.records import Chunk
from hopcite.core.text import terms
from hopcite.tools.profile import profile_of
from hopcite.tools.question import Question


def other_rows(question: Question, chunk: Chunk) -> set[int]:
    """If some rows hold a name that is asked about, the rest. The table's own name is none."""
    rows = {at for at, sentence in enumerate(chunk.sentences) if sentence.kind == "table_row"}
    if not rows:
        return rows
    profile = profile_of(chunk)
    head = (own for at, own in enumerate(profile.sentences) if at not in rows)
    common = profile.title.union(*head)
    names = [frozenset(terms(name.text)) for name in question.names if name.whole]
    names = [name for name in names if not name <= common]
    named = {at for at in rows if any(name <= profile.sentences[at] for name in names)}
    return rows - named if named else named


def head(chunk: Chunk, row: int) -> list[int]:
    """The sentences of the table head that governs a row."""
    kinds = [sentence.kind for sentence in chunk.sentences]
    end = row
    while end >= 0 and kinds[end] == "table_row":
        end -= 1
    start = end
    while start >= 0 and kinds[start] == "table_head":
        start -= 1
    return list(range(start + 1, end + 1))
