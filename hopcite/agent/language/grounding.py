"""The check that needs no model: citations exist, and hold the claim's figures and names."""

import re
from collections.abc import Sequence

from hopcite.agent.language.arithmetic import SUM, work_out
from hopcite.agent.language.evidence import Evidence
from hopcite.agent.language.figures import (
    MONTHS,
    Figure,
    claimed_figures,
    may_be_year,
    source_figures,
    stated_scales,
)
from hopcite.agent.language.replies import WrittenClaim
from hopcite.core.reasoner import DraftClaim, SentenceRef
from hopcite.core.text import fold, terms
from hopcite.ingest.names import find_names, short_forms
from hopcite.tools.rows import head

ANY_SCALE = (1e3, 1e6, 1e9)
CONSTANTS = {0, 1, 2, 3, 4, 5, 7, 10, 12, 24, 52, 60, 100, 360, 365, *ANY_SCALE}
STEM_CHARS = 4  # "Norwegian" is held by "Norway"
CURRENCIES = {"usd": "$", "us": "$", "eur": "€", "gbp": "£", "jpy": "¥"}

_MARKER = re.compile(r"\s*\[\d+\.\d+(?:, ?\d+\.\d+)*\]")
_MONTH = re.compile(rf"(?<=\s)(?:{'|'.join(month.title() for month in MONTHS)})\b(?= \d|[.,])")
_NUMERIC_DATE = re.compile(r"\b\d{4}[-/.](\d\d?)\b|\b(\d\d?)[-/.](\d\d?)[-/.]\d{2,4}\b")


def grounded(written: WrittenClaim, evidence: Evidence, questions: str) -> DraftClaim:
    """The claim with its sums worked out, and with a `fault` if it fails.

    A fault reads "what is wrong: the particulars". Only the first part is for the user.
    """
    refs = [evidence.ref_of(sentence_id) for sentence_id in dict.fromkeys(written.cites)]
    claim = DraftClaim(
        text=_MARKER.sub("", written.text).strip(),
        support=[ref for ref in refs if ref],
        essential=written.essential,
    )
    if not refs or not claim.text:
        claim.fault = "it cited nothing"
    elif None in refs:
        claim.fault = "it cited a sentence that was not retrieved"
    else:
        claim.fault = _fault(claim, _Ground(claim.support, evidence, questions))
    return claim


class _Ground:
    """What a claim may draw on: amounts from its cited sentences, labels from around them too."""

    def __init__(self, refs: Sequence[SentenceRef], evidence: Evidence, questions: str) -> None:
        self.asked = source_figures(questions)
        self.cited: list[tuple[Figure, Sequence[float]]] = []
        for ref in refs:
            chunk = evidence.chunk(ref)
            scales = tuple(stated_scales(f"{chunk.location}\n{chunk.text}"))
            if not scales and chunk.sentences[ref.sentence].kind == "table_row":
                scales = ANY_SCALE  # the unit stands elsewhere in the document
            for at in (ref.sentence, *head(chunk, ref.sentence)):
                figures = source_figures(chunk.quote(chunk.sentences[at]))
                beside = tuple(f.scale for f in figures if f.scale)  # "4 to 5 billion"
                self.cited += [(figure, scales + beside) for figure in figures]
        passages = evidence.passages_of(refs)
        headers = "\n".join(evidence.header(chunk).replace("_", " ") for chunk in passages)
        self.described = source_figures(re.sub(r"\| page \d+", "", headers))
        texts = (f"{chunk.context}\n{chunk.text}" for chunk in passages)
        self.surroundings = "\n".join([*texts, headers, questions])

    def cites(self, figure: Figure) -> bool:
        return any(figure.matches(source, scales) for source, scales in self.cited)

    def holds(self, figure: Figure) -> bool:
        others = source_figures(self.surroundings) if figure.label else self.asked + self.described
        return self.cites(figure) or any(figure.matches(source) for source in others)

    def holds_operand(self, value: float) -> bool:
        amounts = [Figure("", value, 0, scale) for scale in (None, *ANY_SCALE)]
        amounts.append(Figure("", value * 100, 1e-9))  # a percentage as a fraction
        plain = Figure("", value, 0, label=may_be_year(value))
        return any(map(self.cites, amounts)) or self.holds(plain)


def _fault(claim: DraftClaim, ground: _Ground) -> str:
    stated = SUM.sub("#", claim.text)
    for match in SUM.finditer(claim.text):
        try:
            done = work_out(match)
        except ValueError:
            return f"its arithmetic could not be done: {match[0]}"
        held = {operand for operand in done.operands if ground.holds_operand(operand)}
        if not held or not held | CONSTANTS >= set(done.operands):
            return f"its arithmetic used a figure that its citations do not hold: {match[0]}"
        claim.text = claim.text.replace(match[0], done.result, 1)
        claim.workings.append(f"{done.result} = {done.expression}")
    if "{=" in stated:
        return "its arithmetic could not be done: write {= expression | decimals}"
    for readings in claimed_figures(stated):
        if not any(map(ground.holds, readings)):
            return f"its citations do not hold a figure that it gave: {readings[0].text}"
    if month := _unheld_month(stated, ground.surroundings):
        return f"its citations do not hold a date that it gave: {month}"
    if name := _unheld_name(stated, ground.surroundings):
        return f"its citations do not hold a name that it gave: {name}"
    return ""


def _unheld_month(text: str, source: str) -> str:
    numbers = {int(part) for date in _NUMERIC_DATE.findall(source) for part in date if part}
    for month in _MONTH.findall(text):
        named = re.search(rf"\b{month[:3]}", source, re.I)
        if not named and MONTHS.index(month.lower()) + 1 not in numbers:
            return str(month)
    return ""


def _unheld_name(text: str, source: str) -> str:
    """Lenient about spelling, since a model check follows: it looks for names from nowhere."""
    known = {term[:STEM_CHARS] for term in terms(source)}
    known |= {code for code, sign in CURRENCIES.items() if sign in source}
    keys = {name.key for name in find_names(source)}
    initials = "".join(word[0] for word in re.findall(r"[^\W\d]{2,}", fold(source)))
    acronyms = {_acronym(key) for key in keys} | {form for key in keys for form in short_forms(key)}
    for name in find_names(text):
        if name.key in keys | acronyms or _acronym(name.key) in keys or not name.whole:
            continue
        words = [word for word in name.key.split("_") if word.isalpha() and word not in MONTHS]
        if re.search(r"(?:^|[.!?:;][\"”)]? |[\"“(])$", text[: name.start]):
            words = words[1:]  # any word may open a sentence with a capital
        if name.text.rstrip("s").isupper() and name.key.rstrip("s") in initials:
            continue
        if any(term[:STEM_CHARS] not in known for term in terms(" ".join(words)) if len(term) > 2):
            return name.text
    return ""


def _acronym(key: str) -> str:
    return "".join(word[0] for word in key.split("_") if terms(word))
