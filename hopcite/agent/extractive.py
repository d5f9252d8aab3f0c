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
from hopcite.core.records import Hit
from hopcite.core.text import terms, words
from hopcite.core.types import Status
from hopcite.tools.amendments import amendments
from hopcite.tools.chain import BOOK_CHUNKS
from hopcite.tools.evidence import PLAIN_MATCH, Evidence, weigh
from hopcite.tools.lines import Line
from hopcite.tools.question import Question, analyse
from hopcite.tools.referents import resolved
from hopcite.tools.relations import RELATED
from hopcite.tools.retriever import Retriever
from hopcite.tools.sufficiency import covered

RELEVANT = 0.06  # below this chance, the answer is not_found
COMPLETE = 0.3  # below this one, it is partial
COMPLETE_IN_DOUBT = 0.5  # the same, where there is other cause for doubt
WORDS_SHOWN = 6
_FILLERS = "many much else other needed now new under over after before"


class ExtractiveReasoner:
    def __init__(self, retriever: Retriever) -> None:
        self._retriever = retriever
        self._weighed: dict[tuple[str, ...], tuple[Question, Evidence]] = {}

    def plan(self, research: Research) -> Assessment:
        """Where the chain breaks off, searches once more from the passages that hold."""
        if research.history:
            follow_up = analyse(research.question, self._retriever.store)
            if text := resolved(follow_up, research.history[-1], research.hits):
                return Assessment(follow_ups=[SubQuestion(text=text, chained=True)])
        question, evidence = self._weigh(research)
        if _status(research, question, evidence) != "partial":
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
        status = _status(research, question, evidence)
        if status == "not_found":
            return Draft(status=status)
        changes = amendments(self._retriever.store, research.scope, evidence.lines)
        claims = [_claim(line) for line in (*evidence.quotes, *changes)]
        missing = _missing(question, evidence.lines) if status == "partial" else []
        return Draft(status=status, claims=claims, missing=missing, links=_links(evidence))

    def verify(self, research: Research, draft: Draft) -> Draft:
        """Each claim is its own quote."""
        return draft

    def _weigh(self, research: Research) -> tuple[Question, Evidence]:
        key = (research.asked[-1].text, *(hit.chunk.id for hit in research.hits))
        if key not in self._weighed:
            retriever, (question, hits) = self._retriever, self._task(research)
            evidence = weigh(question, hits, retriever.reranker, retriever.scorers)
            self._weighed[key] = question, evidence
        return self._weighed[key]

    def _task(self, research: Research) -> tuple[Question, list[Hit]]:
        """A follow-up is read as `plan` restated it or, if it names nothing, after the last one."""
        store, last = self._retriever.store, research.asked[-1]
        if research.history and len(research.asked) > 2 and last.chained and not last.after:
            return analyse(last.text, store), research.latest
        question = analyse(research.question, store)
        if research.history and not question.names:
            question = analyse(f"{research.history[-1].question} {question.text}", store, False)
        return question, research.hits


def _status(research: Research, question: Question, evidence: Evidence) -> Status:
    if evidence.relevant < RELEVANT:
        is_named = covered(question, evidence.lines)[question.in_names].all()
        is_matched = any(step.read > PLAIN_MATCH for step in evidence.steps)
        return "partial" if is_named and is_matched else "not_found"
    needed = COMPLETE_IN_DOUBT if _in_doubt(research, question, evidence.lines) else COMPLETE
    return "partial" if evidence.complete < needed else "evidence"


def _in_doubt(research: Research, question: Question, lines: list[Line]) -> bool:
    """The fit had no second search and no book; and no quote may state the relation asked for."""
    stated = question.loosely_held([line.terms for line in lines]).max(axis=0)
    unstated = question.terms_where((stated == 0) & ~question.in_names)
    return (
        any(asked.after for asked in research.asked)
        or any(line.hit.chunk.document.chunk_count > BOOK_CHUNKS for line in lines)
        or not RELATED.keys().isdisjoint(unstated)
    )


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
    lacking -= set(terms(" ".join([_FILLERS, *names])))
    others = list(dict.fromkeys(w for w in words(question.text) if lacking.intersection(terms(w))))
    missing = [f"Evidence about {name}" for name in names]
    if others:
        missing.append("Quotes that speak of: " + ", ".join(others[:WORDS_SHOWN]))
    return missing or ["A passage that joins these quotes to the answer"]
