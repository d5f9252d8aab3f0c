"""The reasoner that needs no language model: it answers with the sentences of the chain."""

from hopcite.core.reasoner import (
    Assessment,
    Draft,
    DraftClaim,
    DraftLink,
    Research,
    SentenceRef,
    SubQuestion,
)
from hopcite.core.text import terms, words
from hopcite.core.types import Status
from hopcite.tools.amendments import amendments
from hopcite.tools.chain import BOOK_CHUNKS
from hopcite.tools.evidence import Evidence, weigh
from hopcite.tools.lines import Line
from hopcite.tools.question import Question, analyse
from hopcite.tools.retriever import Retriever
from hopcite.tools.sufficiency import covered

RELEVANT = 0.06  # below this chance, the answer is not_found
COMPLETE = 0.3  # below this one, it is partial
COMPLETE_UNFITTED = 0.5  # the same after a second search or in a book: neither was in the fit
WORDS_SHOWN = 6


class ExtractiveReasoner:
    def __init__(self, retriever: Retriever) -> None:
        self._retriever = retriever
        self._weighed: dict[tuple[str, ...], tuple[Question, Evidence]] = {}

    def plan(self, research: Research) -> Assessment:
        """Where the chain breaks off, searches once more from the passages that hold."""
        question, evidence = self._weigh(research)
        if _status(research, evidence) != "partial":
            return Assessment()
        onward = SubQuestion(
            text="Where do these passages lead?",
            words=question.text,
            chained=True,
            after=list(dict.fromkeys(line.hit.chunk.id for line in evidence.lines)),
        )
        return Assessment(follow_ups=[onward])

    def assess(self, research: Research) -> Assessment:
        return Assessment()

    def write(self, research: Research) -> Draft:
        question, evidence = self._weigh(research)
        status = _status(research, evidence)
        if status == "not_found":
            return Draft(status=status)
        changes = amendments(self._retriever.store, research.scope, evidence.lines)
        claims = [_claim(line) for line in (*evidence.lines, *changes)]
        missing = _missing(question, evidence.lines) if status == "partial" else []
        return Draft(status=status, claims=claims, missing=missing, links=_links(evidence))

    def verify(self, research: Research, draft: Draft) -> Draft:
        """Each claim is its own quote."""
        return draft

    def _weigh(self, research: Research) -> tuple[Question, Evidence]:
        key = (research.question, *(hit.chunk.id for hit in research.hits))
        if key not in self._weighed:
            retriever, question = self._retriever, self._question(research)
            evidence = weigh(question, research.hits, retriever.reranker, retriever.scorers)
            self._weighed[key] = question, evidence
        return self._weighed[key]

    def _question(self, research: Research) -> Question:
        """A follow-up that names nothing is read together with the question before it."""
        store = self._retriever.store
        question = analyse(research.question, store)
        if question.names or not research.history:
            return question
        return analyse(f"{research.history[-1].question} {question.text}", store, clauses=False)


def _status(research: Research, evidence: Evidence) -> Status:
    if evidence.relevant < RELEVANT:
        return "not_found"
    went_on = any(asked.after for asked in research.asked)
    in_book = any(line.hit.chunk.document.chunk_count > BOOK_CHUNKS for line in evidence.lines)
    needed = COMPLETE_UNFITTED if went_on or in_book else COMPLETE
    return "partial" if evidence.complete < needed else "evidence"


def _claim(line: Line) -> DraftClaim:
    passage_id = line.hit.chunk.id
    support = [SentenceRef(passage_id=passage_id, sentence=at) for at in (*line.heads, line.at)]
    return DraftClaim(text=line.own_text, support=support)


def _links(evidence: Evidence) -> dict[str, DraftLink]:
    return {
        step.line.hit.chunk.id: DraftLink(entity=step.name, origin_id=origin.line.hit.chunk.id)
        for step in sorted(evidence.steps, key=lambda step: step.standing)
        if (origin := step.origin) and origin.line in evidence.lines
        if origin.line.hit is not step.line.hit
    }


def _missing(question: Question, lines: list[Line]) -> list[str]:
    """The names of the question that no quote holds, then its other words."""
    lacking = set(question.terms_where(covered(question, lines) == 0))
    names = [name.text for name in question.names if lacking.intersection(terms(name.text))]
    lacking -= set(terms(" ".join(["how many much", *names])))
    others = list(dict.fromkeys(w for w in words(question.text) if lacking.intersection(terms(w))))
    missing = [f"Evidence about {name}" for name in names]
    if others:
        missing.append("Evidence that speaks of: " + ", ".join(others[:WORDS_SHOWN]))
    return missing or ["A passage that joins these quotes to the answer"]
