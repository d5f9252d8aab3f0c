"""Questions with known answers and evidence, one JSON object a line."""

from pathlib import Path

from pydantic import Field, ValidationError

from hopcite.core.errors import HopciteError, UnreadableError
from hopcite.core.types import Citation, Model, Passage
from hopcite.ingest.readers.decoding import decode

QUOTE_END_CHARS = 60


class Gold(Model):
    doc: str  # a record's id, or the end of a file's path
    quote: str | None = None
    page: int | None = None
    chunk: str | None = None  # a passage's id or location

    def is_from(self, source: str) -> bool:
        return source == self.doc or source.replace("\\", "/").endswith("/" + self.doc)

    def is_in(self, passage: Passage) -> bool:
        return (
            self.is_from(passage.source)
            and self.page in (None, passage.page)
            and self.chunk in (None, passage.id, passage.location)
            and self.is_quoted_in(passage.text)
        )

    def is_cited_by(self, citation: Citation) -> bool:
        return (
            self.is_from(citation.source)
            and self.page in (None, citation.page)
            and self.chunk in (None, citation.passage_id, citation.location)
            and self.is_quoted_in(citation.quote)
        )

    def is_quoted_in(self, text: str) -> bool:
        quote, text = " ".join((self.quote or "").split()), " ".join(text.split())
        return quote[:QUOTE_END_CHARS] in text or quote[-QUOTE_END_CHARS:] in text


class Labelled(Model, coerce_numbers_to_str=True):
    id: str = ""
    question: str = Field(pattern=r"\S")
    answers: list[str] = []
    answerable: bool = True
    gold: list[Gold] = []


def read_questions(path: Path) -> list[Labelled]:
    try:
        lines = decode(path.read_bytes()).split("\n")
    except (OSError, UnreadableError) as error:
        reason = error.strerror if isinstance(error, OSError) else error
        raise HopciteError(f"Cannot read the questions in {path}: {reason}.") from error
    questions = []
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        try:
            question = Labelled.model_validate_json(line)
        except ValidationError as error:
            fault = error.errors()[0]
            field = ".".join(map(str, fault["loc"])) or "JSON"
            raise HopciteError(f"{path}, line {number}, {field}: {fault['msg']}.") from None
        question.id = question.id or f"line {number}"
        questions.append(question)
    if not questions:
        raise HopciteError(f"{path} holds no questions. Write one JSON object a line.")
    return questions
