"""The phrases that every rendering of a result shares. All are plain text."""

import re

from hopcite.core.events import Progress
from hopcite.core.reports import CheckReport, Excerpt, ReviewRow
from hopcite.core.types import Answer, Citation, Hop, Passage, Status

STATUS_LABELS: dict[Status, str] = {
    "answered": "Answered",
    "evidence": "Evidence",
    "partial": "Partial",
    "conflicting": "Conflicting",
    "not_found": "Not found",
}
STATUS_NOTES: dict[Status, str] = {
    "answered": "Each claim was checked against its quotes.",
    "evidence": "Quotes that bear on the question. No conclusion is drawn.",
    "partial": "This may not answer the whole question.",
    "conflicting": "The sources disagree.",
    "not_found": "The search found no answer.",
}
SETTLED = ("answered", "evidence")  # a review's cell needs no label to qualify these

# Terminal escapes, overrides of the text's direction, and what UTF-8 cannot encode.
_UNPRINTABLE = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u202d\u202e\ud800-\udfff]")


def printable(text: str) -> str:
    return _UNPRINTABLE.sub("\ufffd", text.replace("\r\n", "\n"))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def progress(event: Progress) -> str:
    return f"{event.stage.capitalize()} {event.done:,} of {event.total:,}"


def place(item: Citation | Passage | Excerpt) -> str:
    """Where in its source a quote stands: "page 3, Terms"."""
    return ", ".join(filter(None, [f"page {item.page}" if item.page else "", item.location]))


def reference(item: Citation | Passage | Excerpt) -> str:
    return ", ".join(filter(None, [item.source, place(item)]))


def hop_outcome(hop: Hop) -> str:
    found = f"found {', '.join(hop.found)}" if hop.found else "found nothing new"
    through = f"through {hop.entity}" if hop.entity else ""
    web = f"web search: {'; '.join(hop.web_queries)}" if hop.web_queries else ""
    return " · ".join(filter(None, [", ".join(hop.tools), through, found, web]))


def effort(answer: Answer) -> str:
    """How much of the scope was read, by what, and at what cost."""
    coverage, usage = answer.coverage, answer.usage
    parts = [
        f"Read {coverage.passages_read:,} of {counted(coverage.passages, 'passage')} "
        f"in {counted(coverage.documents, 'document')}",
        "no language model" if answer.model == "none" else answer.model,
        f"{usage.seconds:.1f} s",
    ]
    if usage.calls:
        parts += [counted(usage.calls, "call"), f"${usage.dollars:.3f}"]
    return " · ".join(parts)


def numbered_claims(answer: Answer) -> list[tuple[str, list[int]]]:
    """Each claim with its citations' numbers. Brackets in a claim's own text are only text."""
    numbers = {citation.id: number for number, citation in enumerate(answer.citations, 1)}
    claims = [
        (claim.text, [numbers[cited] for cited in claim.citation_ids if cited in numbers])
        for claim in answer.claims
    ]
    return claims or [(answer.text, [])]


def further_warnings(answer: Answer) -> list[str]:
    """Those that `numbered_claims` does not already give."""
    return [each for each in answer.warnings if answer.claims or each not in answer.text]


def only_quotes(answer: Answer) -> bool:
    """Whether the claims say nothing that the list of quotes does not."""
    quotes = {citation.quote for citation in answer.citations}
    return bool(answer.claims) and all(claim.text in quotes for claim in answer.claims)


def cell_status(row: ReviewRow, answer: Answer | None) -> str:
    if answer:
        return STATUS_LABELS[answer.status].lower()
    return "unread" if row.unread else "not asked"


def cell_text(row: ReviewRow, answer: Answer | None) -> str:
    """A review's cell. Anything short of a full answer or plain quotes is labelled as such."""
    if not answer or not answer.claims:
        return cell_status(row, answer)
    text = " ".join(claim.text for claim in answer.claims)
    return text if answer.status in SETTLED else f"({answer.status}) {text}"


def cell_note(answer: Answer | None) -> str:
    """What keeps a cell from being the last word on its document."""
    if not answer or answer.status in SETTLED:
        return ""
    read, held = answer.coverage.passages_read, answer.coverage.passages
    sampled = f"The likeliest {read:,} of {held:,} passages were read." if read < held else ""
    missing = f"Missing: {'; '.join(answer.missing)}" if answer.claims and answer.missing else ""
    return " ".join(filter(None, [answer.stopped, sampled, missing]))


def row_note(row: ReviewRow) -> str:
    return f"Unread: {row.unread}" if row.unread else row.note


def check_summary(report: CheckReport) -> str:
    if not report.quotes:
        return "There are no quotes to check."
    standing = sum(quote.verdict == "stands" for quote in report.quotes)
    return f"Found as cited: {standing:,} of {counted(len(report.quotes), 'quote')}."
