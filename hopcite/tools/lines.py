"""The sentences and table rows that could be quoted."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from hopcite.core.records import Chunk, Hit
from hopcite.ingest.names import find_names, name_key, short_forms
from hopcite.tools.profile import label_terms, profile_of
from hopcite.tools.rows import head
from hopcite.tools.wanted import Wanted

PRONOUN_REACH = 3  # sentences
_LETTER = re.compile(r"[^\W\d]")
_PRONOUN = re.compile(r"(?:Its?|S?[Hh]e|His|Her|They|Their)\b")
_UNIT_OR_LABEL = re.compile(r"(?:[A-Z]{3}(?= ?\d)|[\w ]+(?=:))")
_ENVELOPE = re.compile(r"(?:(?P<date>Date|Sent)|From|To|Cc):")


@dataclass(eq=False)
class Line:
    """A sentence, table row or line of code that could be quoted."""

    hit: Hit
    place: int  # of the hit
    at: int  # among its chunk's sentences

    @cached_property
    def heads(self) -> list[int]:
        """The caption, units and column headers that a table row needs beside it."""
        if self.hit.chunk.sentences[self.at].kind != "table_row":
            return []
        heads = head(self.hit.chunk, self.at)
        said = profile_of(self.hit.chunk).sentences
        return [at for at in heads if not said[at] <= said[self.at]]  # a row may label its cells

    @cached_property
    def own_text(self) -> str:
        return self.hit.chunk.quote(self.hit.chunk.sentences[self.at])

    @cached_property
    def text(self) -> str:
        chunk = self.hit.chunk
        return " ".join([*(chunk.quote(chunk.sentences[at]) for at in self.heads), self.own_text])

    @cached_property
    def terms(self) -> frozenset[str]:
        sentences = profile_of(self.hit.chunk).sentences
        return frozenset().union(*(sentences[at] for at in (*self.heads, self.at)))

    @cached_property
    def names(self) -> set[str]:
        return {name.key for name in find_names(self.own_text) if name.whole}

    @cached_property
    def heading(self) -> str:
        """The nearest above it. A row has its table's head instead."""
        chunk = self.hit.chunk
        above = [chunk.quote(own) for own in chunk.sentences[: self.at] if own.kind == "heading"]
        is_row = chunk.sentences[self.at].kind == "table_row"
        return "" if is_row else (above or chunk.location.split(" > "))[-1]

    @cached_property
    def _reach(self) -> range:
        """This sentence, and the few that lead up to it in its paragraph."""
        first = self.at
        while first > max(self.at - PRONOUN_REACH, 0) and _runs_on(self.hit.chunk, first):
            first -= 1
        return range(first, self.at + 1)

    @cached_property
    def antecedent(self) -> "Line | None":
        """If it opens with a pronoun, the line that names its subject, unless a title does."""
        before = (Line(self.hit, self.place, at) for at in reversed(self._reach))
        named = next((line for line in before if not opens_with_pronoun(line.own_text)), self)
        is_titled = bool(title := profile_of(self.hit.chunk).title) and title <= named.terms
        return None if named.at == self.at or is_titled else named

    def is_idle(self, wanted: Wanted) -> bool:
        """True of a letter's date or addresses, unless the question is when or who."""
        field = _ENVELOPE.match(self.own_text)
        return field is not None and not (wanted.date if field["date"] else wanted.person)

    def is_beside(self, other: "Line") -> bool:
        """In one table, or close by in one paragraph."""
        kinds = {line.hit.chunk.sentences[line.at].kind for line in (self, other)}
        near = kinds == {"table_row"} or other.at in self._reach or self.at in other._reach
        return self.hit is other.hit and near

    def speaks_of(self, name: str) -> bool:
        """By name, by a short form, or by standing under the name or just after it."""
        own, key, chunk = label_terms(name), name_key(name), self.hit.chunk
        return (
            key in chunk.subjects
            or own <= label_terms(self.heading)
            or (self.hit.link == name and not own <= profile_of(chunk).counts.keys())
            or not self.names.isdisjoint(short_forms(key))
            or any(own <= profile_of(chunk).sentences[at] for at in self._reach)
        )


def _runs_on(chunk: Chunk, at: int) -> bool:
    before, sentence = chunk.sentences[at - 1 : at + 1]
    return sentence.kind != "table_row" and "\n\n" not in chunk.text[before.end : sentence.start]


def opens_with_pronoun(text: str) -> bool:
    return _PRONOUN.match(text) is not None


def names_in(text: str) -> list[str]:
    """Those worth following: no currency, field label, or lone word that opens the text."""
    return [
        name.text
        for name in find_names(text)
        if "_" in name.key or (name.whole and (name.start or " | " in text))
        if not ((label := _UNIT_OR_LABEL.match(text, name.start)) and label[0] == name.text)
    ]


def lines_of(hits: Sequence[Hit]) -> list[Line]:
    return [
        Line(hit, place, at)
        for place, hit in enumerate(hits)
        for at, sentence in enumerate(hit.chunk.sentences)
        if sentence.kind not in ("heading", "table_head")
        and (sentence.kind == "table_row" or _LETTER.search(hit.chunk.quote(sentence)))
    ]
