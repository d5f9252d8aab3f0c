"""The numbers that Word puts before list items and headings, which its files do not store."""

import re
from xml.etree.ElementTree import Element

from hopcite.ingest.readers.archive import attribute, is_on

_ROMAN = (
    *((1000, "m"), (900, "cm"), (500, "d"), (400, "cd"), (100, "c"), (90, "xc"), (50, "l")),
    *((40, "xl"), (10, "x"), (9, "ix"), (5, "v"), (4, "iv"), (1, "i")),
)


class Numbering:
    def __init__(self, root: Element) -> None:
        self._lists = {entry.get("numId"): entry for entry in root.iterfind("num")}
        self._definitions = {d.get("abstractNumId"): d for d in root.iterfind("abstractNum")}
        self._counts: dict[str, dict[int, int]] = {}  # lists of one definition count together
        self._started: set[tuple[str, int]] = set()

    def next_label(self, list_id: str, level: int) -> str:
        """Counts one more item and returns its label, such as "4.2", "(a)" or "-"."""
        entry = self._lists.get(list_id)
        if entry is None or (own := self._level(entry, level)) is None:
            return ""
        counts = self._counts.setdefault(attribute(entry, "abstractNumId"), {})
        restart = attribute(entry, f"lvlOverride[@ilvl='{level}']/startOverride")
        if restart and (list_id, level) not in self._started:
            counts[level] = int(restart)
        else:
            counts[level] = counts.get(level, _start(own) - 1) + 1
        self._started.add((list_id, level))
        for deeper in [other for other in counts if other > level]:
            del counts[deeper]
        if attribute(own, "numFmt") == "bullet":
            return "-"

        def number(placeholder: re.Match[str]) -> str:
            index = int(placeholder[1]) - 1
            shown = self._level(entry, index)
            style = "decimal" if is_on(own, "isLgl") else attribute(shown, "numFmt")
            return _spell(counts.setdefault(index, _start(shown)), style)

        return re.sub(r"%(\d)", number, attribute(own, "lvlText"))

    def _level(self, entry: Element, level: int) -> Element | None:
        path = f"lvl[@ilvl='{level}']"
        override = entry.find(f"lvlOverride/{path}")
        definition = self._definitions.get(attribute(entry, "abstractNumId"))
        return definition.find(path) if override is None and definition is not None else override


def _start(level: Element | None) -> int:
    return int(attribute(level, "start") or 1)


def _spell(number: int, style: str) -> str:
    if style == "none":
        return ""
    if not style.endswith(("Letter", "Roman")) or not 0 < number < 4000:
        return f"{number:02d}" if style == "decimalZero" else str(number)
    if style.endswith("Letter"):
        text = chr(ord("a") + (number - 1) % 26) * ((number - 1) // 26 + 1)
    else:
        text = ""
        for value, numeral in _ROMAN:
            times, number = divmod(number, value)
            text += numeral * times
    return text.upper() if style.startswith("upper") else text
