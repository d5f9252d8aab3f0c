"""The results of `read`, `review` and `check`."""

import datetime
from typing import Literal

from hopcite.core.display import Displayable
from hopcite.core.types import Answer, Citation, Model, Usage

SourceState = Literal["current", "changed", "missing", "unknown"]
Verdict = Literal["stands", "moved", "changed", "missing", "unchecked"]


class Excerpt(Model, Displayable):
    """The indexed text around a citation or passage: `before`, then `quote`, then `after`."""

    id: str
    state: SourceState  # of the file, against the index; "unknown": no such passage in scope
    note: str = ""  # says so, if the state is not "current"
    source: str = ""
    path: str = ""
    title: str = ""
    date: datetime.date | None = None
    page: int | None = None
    location: str = ""
    before: str = ""
    quote: str = ""
    after: str = ""
    earlier: str | None = None  # the id of the passage that precedes this text, if one does
    later: str | None = None


class ReviewRow(Model):
    source: str
    digest: str = ""  # of the document's content when it was reviewed
    unread: str = ""  # why the file could not be read
    note: str = ""  # what in it went unread
    answers: list[Answer | None]  # one a question; None if it was not asked


class Review(Model, Displayable):
    """The same questions, put to every document in a scope."""

    questions: list[str]
    rows: list[ReviewRow]
    model: str = "none"
    stopped: str = ""  # why some questions were not asked
    usage: Usage = Usage()

    @property
    def citations(self) -> list[Citation]:
        answers = (answer for row in self.rows for answer in row.answers if answer)
        return [citation for answer in answers for citation in answer.citations]


class CheckedQuote(Model):
    number: int  # of the citation, counting from 1
    citation: Citation
    verdict: Verdict
    note: str = ""
    page: int | None = None  # where the quote is now


class CheckReport(Model, Displayable):
    ok: bool  # every quote stands where it was cited
    quotes: list[CheckedQuote]
