"""What a chunk is about beyond its own words: its document's title, date, headings and names."""

import datetime
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, pairwise

from hopcite.core.text import STOP_WORDS, fold, words
from hopcite.ingest.chunking import CountTokens, Cut
from hopcite.ingest.names import Name, find_names, short_forms, title_keys, with_short_forms

CONTEXT_TOKENS = 40
MAIN_NAMES = 3
OPENING_CHARS = 12  # a name that starts this early is the subject of its sentence


@dataclass(slots=True)
class Context:
    line: str
    names: list[str]
    subjects: list[str]


def contexts(
    cuts: Sequence[Cut], title: str, date: datetime.date | None, count_tokens: CountTokens
) -> list[Context]:
    mentions = [_mentions(cut) for cut in cuts]
    main = _main_names(cuts, mentions, title) if len(cuts) > 1 else ""
    sections = {cut.headings for cut in cuts}
    lines = {
        headings: _line([title, str(date or ""), _path(headings, title), main], count_tokens)
        for headings in sections
    }
    titled = title_keys(title)
    headed = {headings: title_keys(headings[-1]) if headings else [] for headings in sections}
    in_title = [name.key for name in find_names(title)]
    full_names: dict[str, str] = {}
    result = []
    for position, (cut, names) in enumerate(zip(cuts, mentions, strict=True)):
        keys = [_in_full(name.key, full_names) for name in names]
        subjects = [*titled, *headed[cut.headings]]
        if position == 0:
            subjects += _opening_subject(cut, names)
            keys += in_title
        result.append(Context(lines[cut.headings], *map(with_short_forms, (keys, subjects))))
    return result


def _mentions(cut: Cut) -> list[Name]:
    """No name runs from one sentence or row into the next."""
    gaps = [sentence.end for sentence in cut.sentences[:-1] if cut.text[sentence.end].isspace()]
    stretches = pairwise([-1, *gaps, len(cut.text)])
    return find_names("\t".join(cut.text[gap + 1 : end] for gap, end in stretches))


def _in_full(key: str, full_names: dict[str, str]) -> str:
    """A surname means the person whom the document has already named in full."""
    parts = key.split("_")
    if 2 <= len(parts) <= 3 and parts[-1] in short_forms(key):
        full_names[parts[-1]] = key
    return full_names.get(key, key)


def _opening_subject(cut: Cut, names: list[Name]) -> list[str]:
    opening = next((sentence for sentence in cut.sentences if sentence.kind == "paragraph"), None)
    if not opening:
        return []
    return [name.key for name in names if 0 <= name.start - opening.start < OPENING_CHARS][:1]


def _main_names(cuts: Sequence[Cut], mentions: list[list[Name]], title: str) -> str:
    """The commonest names, less those in the title and words that also appear in lower case."""
    tokens = set(chain.from_iterable(cut.text.split() for cut in cuts))
    ordinary = STOP_WORDS.union(filter(str.islower, words(" ".join(tokens))))
    in_title = set(words(fold(title)))
    counts: Counter[str] = Counter()
    written: dict[str, str] = {}
    for name in (name for names in mentions for name in names if name.whole):
        counts[name.key] += 1
        written.setdefault(name.key, " ".join(name.text.split()))
    main = [
        written[key]
        for key, count in counts.most_common(50)
        if count > 1 and not all(part in ordinary or part in in_title for part in key.split("_"))
    ]
    return ", ".join(main[:MAIN_NAMES])


def _path(headings: tuple[str, ...], title: str) -> str:
    return " > ".join([heading for heading in headings if heading != title][-2:])


def _line(parts: list[str], count_tokens: CountTokens) -> str:
    """Shortens the longest part until the line fits."""
    kept = [part[:200].split() for part in parts]
    while True:
        line = " | ".join(" ".join(part) for part in kept if part)
        if len(line) < CONTEXT_TOKENS // 2 or count_tokens([line])[0] <= CONTEXT_TOKENS:
            return line
        max(kept, key=len).pop()
