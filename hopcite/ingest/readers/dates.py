"""The date that a document gives itself."""

import datetime
import re
from collections.abc import Sequence
from functools import cache
from itertools import islice, pairwise
from typing import TYPE_CHECKING

from hopcite.core.blocks import Block

if TYPE_CHECKING:
    from dateutil.parser import parser

TOP_LINES = 15
DATE_FIELDS = (
    *("date", "published", "published_at", "publication_date", "publish_date", "date_published"),
    *("created", "created_at", "timestamp"),
)

_LABEL = re.compile(
    r"(?:^[-\s|>]*|[|·•;]\s*|\s{2,})"
    r"(?:(?:(?:effective|issue|publication|release|report|meeting|filing|invoice) )?dated?"
    r"|date of (?:issue|publication|report|meeting)|published|issued|posted|sent|effective"
    r"|(?:last )?updated|datum|dato|fecha|data|дата|日付|日期)(?: on)?[\s:：|]+(?P<date>[^|·•;]+)",
    re.IGNORECASE,
)
_TIME_OR_REMARK = re.compile(r"(?:T|,?\s(?:at\s)?)\d{1,2}:\d\d\b(?!.*\s\d{4}$).*|\s\(.*|\s{2,}\D.*")
_SPELLED = re.compile(r"\b(?:[A-Za-z]{3,9}\.? \d\d? ?,|\d\d? [A-Za-z]{3,9}) ?\d{4}\b")
_COVER_LABEL = re.compile(
    r"(?i)^date of report|^for the (?:fiscal year|quarterly period|year) ended:? $"
    r"|(?:^|/ )\w+day,? $|^arxiv:"
)
_DATELINE_PLACE = re.compile(r"[A-Z][\w.]+(?:,? [A-Z][\w.]+){0,4}[-–—,( ]+(?:\([A-Z ]+\)[-–— ]+)?")
_MONTHS = (
    "januar janvier enero gennaio januari",
    "februar février febrero febbraio februari",
    "märz mars marzo maart",
    "avril abril aprile",
    "mai mayo maggio mei",
    "juni juin junio giugno",
    "juli juillet julio luglio",
    "août agosto augustus",
    "septembre septiembre settembre",
    "oktober octobre octubre ottobre",
    "novembre noviembre",
    "dezember décembre diciembre dicembre desember",
)


def parse_date(text: str) -> datetime.date | None:
    """The day that `text` spells; None if it is partial (March 2024) or ambiguous (01/02/2024)."""
    text = _TIME_OR_REMARK.sub("", text.strip()[:80]).strip(" .,")
    text = re.sub(r"\s*[年月]\s*", "-", text).removesuffix("日")
    if year_first := re.fullmatch(r"([12]\d{3})([-/.]?)(\d\d|(?<=\D)\d)\2(\d\d|(?<=\D)\d)", text):
        try:
            return datetime.date(*map(int, year_first.group(1, 3, 4)))
        except ValueError:
            return None
    if not re.search(r"\d{4}|\d[-/]\w+[-/]\d|\d\d\.\d\d\.\d\d", text):
        return None
    text = re.sub(r"(?<=\d)\.(?=\s)", "", text)  # 5. März
    try:
        # Whatever the text leaves open differs between the two readings.
        first, second = (
            _parser().parse(text, default, ignoretz=True, dayfirst=day_first).date()
            for default, day_first in (
                (datetime.datetime(2000, 1, 1), True),
                (datetime.datetime(2004, 3, 3), False),
            )
        )
    except (ValueError, ArithmeticError):
        return None
    return first if first == second and first.year >= 1000 else None


def find_date(blocks: Sequence[Block]) -> datetime.date | None:
    """The date of a "Date:" line near the top, or else of a line that holds a date alone."""
    every_line = (
        (block.kind, line)
        for block in blocks[:TOP_LINES]
        # The "Date: ..." of a data row belongs to that row.
        if block.kind != "code" and not (block.kind == "table_row" and ": " in block.text)
        for line in block.text[:2000].split("\n")
    )
    lines = [
        (kind, re.sub(r"[*_]", "", line[:200])) for kind, line in islice(every_line, TOP_LINES)
    ]
    labelled = [match["date"] for _, line in lines for match in _LABEL.finditer(line)]
    if dates := [text for text in labelled if re.search(r"\d", text)]:
        return next(filter(None, map(parse_date, dates)), None)
    alone = {
        parse_date(line)
        for kind, line in lines
        if kind != "table_row" and len(line) <= 40 and not line.strip().isdigit()
    } - {None}
    if alone:
        return alone.pop() if len(alone) == 1 else None  # several make a diary or a log
    return printed_date([line for kind, line in lines if kind != "table_row"])


def printed_date(lines: Sequence[str]) -> datetime.date | None:
    """The date on a filing's cover, in a masthead or in a press release's dateline."""
    for above, line in pairwise(["", *lines]):
        match = _SPELLED.search(line)
        if not match:
            continue
        before, after = line[: match.start()], line[match.end() :]
        is_dateline = _DATELINE_PLACE.fullmatch(before) and re.match(r"\)? ?[-–—/:(]", after)
        label = before or "".join(f"{above} ".partition(" ended ")[:2])
        if (is_dateline or _COVER_LABEL.search(label)) and (date := parse_date(match[0])):
            return date
    return None


@cache
def _parser() -> "parser":
    from dateutil.parser import parser, parserinfo

    class Names(parserinfo):
        JUMP = [*parserinfo.JUMP, "de", "er", "the", "day", "den", "le"]
        MONTHS = [
            (*english, *others.split())  # type: ignore[misc]
            for english, others in zip(parserinfo.MONTHS, _MONTHS, strict=True)
        ]

    return parser(Names())
