"""Lays out passages for a model, and reads its sentence ids back."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import PurePath

from hopcite.core.reasoner import Research, SentenceRef
from hopcite.core.records import Chunk, Document
from hopcite.prompts import one_line, section
from hopcite.tools.rows import head

TITLE_CHARS = 120
_SENTENCE_ID = re.compile(r"\W*(\d{1,6})\.(\d{1,6})\W*")


class Evidence:
    """A passage keeps its number throughout a run: its place among the hits, counted from 1."""

    def __init__(self, research: Research, catalogue: Sequence[Document] = ()) -> None:
        self.chunks = [hit.chunk for hit in research.hits]
        self.catalogue = catalogue
        self._numbers = {chunk.id: number for number, chunk in enumerate(self.chunks, 1)}
        self.labels = labels([*catalogue, *(chunk.document for chunk in self.chunks)])

    def chunk(self, ref: SentenceRef) -> Chunk:
        return self.chunks[self._numbers[ref.passage_id] - 1]

    def id_of(self, ref: SentenceRef) -> str:
        return f"{self._numbers[ref.passage_id]}.{ref.sentence + 1}"

    def ref_of(self, sentence_id: str) -> SentenceRef | None:
        if match := _SENTENCE_ID.fullmatch(sentence_id):
            passage, sentence = int(match[1]) - 1, int(match[2]) - 1
            for chunk in self.chunks[passage : passage + 1] if passage >= 0 else []:
                if 0 <= sentence < len(chunk.sentences):
                    return SentenceRef(passage_id=chunk.id, sentence=sentence)
        return None

    def passages_of(self, refs: Iterable[SentenceRef]) -> list[Chunk]:
        return list(dict.fromkeys(self.chunk(ref) for ref in refs))

    def shown(self, whole: Sequence[Chunk], sentences: Sequence[SentenceRef] = ()) -> str:
        """Some `sentences`, each row under its table's head, and then `whole` passages."""
        lines = []
        for chunk in self.passages_of(sentences):
            if chunk not in whole:
                kept = {ref.sentence for ref in sentences if ref.passage_id == chunk.id}
                lines += self._lines(chunk, sorted(kept.union(*(head(chunk, at) for at in kept))))
        for chunk in whole:
            lines += self._lines(chunk, range(len(chunk.sentences)))
        return section("evidence", lines or ["(nothing was found)"])

    def header(self, chunk: Chunk) -> str:
        page = f"page {chunk.page}" if chunk.page else ""
        location = chunk.location[-2 * TITLE_CHARS :]
        return " | ".join(filter(None, [self.described(chunk.document), page, location]))

    def described(self, document: Document) -> str:
        label, title = self.labels[document.key], document.title[:TITLE_CHARS]
        if title == PurePath(label).stem.replace("_", " "):
            title = ""
        date = f"dated {document.date}" if document.date and document.path else ""
        return one_line(" | ".join(filter(None, [label, title, date])))

    def _lines(self, chunk: Chunk, sentences: Iterable[int]) -> list[str]:
        number = self._numbers[chunk.id]
        quotes = (f"[{number}.{at + 1}] {chunk.quote(chunk.sentences[at])}" for at in sentences)
        return [f"## {number} | {self.header(chunk)}", *quotes]


def labels(documents: Iterable[Document]) -> dict[str, str]:
    """For each key, the shortest tail of its path that tells it from the others."""
    tails = {document.key: _tails(document) for document in documents}
    uses = Counter(tail for options in tails.values() for tail in set(options))
    return {
        key: next((tail for tail in options if uses[tail] == 1), options[-1])
        for key, options in tails.items()
    }


def _tails(document: Document) -> list[str]:
    if not document.path:
        return [document.source]
    parts, record = PurePath(document.path).parts, document.key.removeprefix(document.path)
    tails = [str(PurePath(*parts[-count:])) + record for count in range(1, len(parts) + 1)]
    return tails if document.source.startswith(document.path) else [document.source, *tails]


def strongest_at_the_ends(chunks: Sequence[Chunk]) -> list[Chunk]:
    """Models attend least to the middle of a prompt."""
    return [*chunks[::2], *reversed(chunks[1::2])]
