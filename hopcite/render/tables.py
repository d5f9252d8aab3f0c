"""Results as rows and columns."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple

from pydantic import BaseModel

from hopcite.core.errors import MissingExtraError
from hopcite.core.reports import CheckReport, Excerpt, Review
from hopcite.core.types import (
    Answer,
    Citation,
    DocumentInfo,
    Documents,
    IndexStatus,
    IngestReport,
    Passage,
    Passages,
    Skipped,
)
from hopcite.render import wording

if TYPE_CHECKING:
    from pandas import DataFrame


class Table(NamedTuple):
    columns: list[str]
    rows: list[list[object]]

    def with_header(self) -> list[list[object]]:
        return [[*self.columns], *self.rows]


def to_dataframe(result: object) -> "DataFrame":
    try:
        from pandas import DataFrame
    except ImportError:
        raise MissingExtraError("to_dataframe()", "notebook") from None
    columns, rows = to_table(result)
    return DataFrame(rows, columns=columns)


def to_table(result: object) -> Table:
    match result:
        case Answer():
            return _answer(result)
        case Passage() | Excerpt():
            return _fields(type(result), [result])
        case Documents():
            return _fields(DocumentInfo, result)
        case Passages():
            return _fields(Passage, result)
        case IngestReport():
            return _fields(Skipped, result.skipped)
        case IndexStatus():
            return _fields(Skipped, result.unread)
        case Review():
            return _review(result)
        case CheckReport():
            rows = [[q.number, q.verdict, q.note, *_cited(q.citation)] for q in result.quotes]
            return Table(["number", "verdict", "note", *_CITED], rows)
    raise TypeError(f"Cannot make a table of {type(result).__name__}.")


def review_quotes(review: Review) -> Table:
    """A row for each quote behind a review's cells."""
    rows = [
        [question, *_cited(citation)]
        for row in review.rows
        for question, answer in zip(review.questions, row.answers, strict=True)
        for citation in (answer.citations if answer else [])
    ]
    return Table(["question", *_CITED], rows)


_CITED = ["source", "page", "location", "quote", "id"]


def _cited(citation: Citation) -> list[object]:
    return [getattr(citation, name) for name in _CITED]


def _fields(kind: type[BaseModel], items: Iterable[BaseModel]) -> Table:
    names = list(kind.model_fields)
    return Table(names, [[getattr(item, name) for name in names] for item in items])


def _answer(answer: Answer) -> Table:
    rows = [
        [text, number, *_cited(answer.citations[number - 1])]
        for text, numbers in wording.numbered_claims(answer)
        for number in numbers
    ]
    return Table(["claim", "number", *_CITED], rows)


def _review(review: Review) -> Table:
    """A row a document; for each question its answer, its status and where it stands."""
    columns = ["document"]
    for number, question in enumerate(review.questions, 1):
        columns += [question, f"status {number}", f"evidence {number}"]
    rows = []
    for row in review.rows:
        cells: list[object] = [row.source]
        for answer in row.answers:
            cells += [wording.cell_text(row, answer), wording.cell_status(row, answer)]
            quotes = map(_evidence, answer.citations if answer else [])
            cells.append("\n".join([*quotes, wording.cell_note(answer)]).strip())
        rows.append([*cells, wording.row_note(row)])
    return Table([*columns, "note"], rows)


def _evidence(citation: Citation) -> str:
    place = wording.place(citation)
    return f"“{citation.quote}”" + (f" ({place})" if place else "")
