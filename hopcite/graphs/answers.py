"""Builds the Answer from verified claims. Code cuts every quote and numbers every citation."""

import re
from pathlib import PurePath

from hopcite.core.events import HopFound
from hopcite.core.reasoner import Draft, DraftClaim, Research, SentenceRef
from hopcite.core.records import Hit
from hopcite.core.types import Answer, Citation, Claim, Coverage, Hop, Passage
from hopcite.graphs import tallies
from hopcite.graphs.hops import hops_of, relinked
from hopcite.graphs.run import Run
from hopcite.graphs.state import Result, State

NAMES_SHOWN = 3


def conclude(run: Run, state: State) -> Result:
    research = run.research(state)
    read = sum(bool(hit.chunk.document.path) for hit in research.hits)
    coverage = run.coverage.model_copy(update={"passages_read": read})
    draft = _final_draft(run, state, research)
    sampled = read < coverage.passages and _is_sample(run, research, draft)
    if sampled and not tallies.wants_list(research.question):
        draft.claims = _quoted(run, [ref for claim in draft.claims for ref in claim.support])
    claims, citations = _cited(run, draft)
    passage_ids = list(dict.fromkeys(citation.passage_id for citation in citations))
    run.record.turn.answer = " ".join(claim.text for claim in claims)
    run.record.turn.passage_ids = passage_ids
    run.save()

    searching = [warning for done in state["searches"] for warning in done["warnings"]]
    gaps = _limits_met(run, state)  # each makes the answer partial, whatever the reasoner said
    if sampled:
        gaps.append(_sample_note(coverage))
    if not claims:
        gaps += [*_unembedded(coverage), *searching[:1]]
    body = _text(claims, citations) if claims else _nothing_found(research, draft)
    warnings = [*run.warnings, *searching, *research.notes.warnings, *draft.warnings, *gaps]
    status = "partial" if gaps and draft.status != "conflicting" else draft.status
    unsearched = (Hit(chunk, 0.0) for chunk in run.chunks(passage_ids))  # as an amendment may be
    hits = {hit.chunk.id: hit for hit in (*unsearched, *research.hits)}
    hops = _hops(run, state, draft, passage_ids)
    for hop in hops if run.model == "none" else ():
        if hop.links:
            run.listener(HopFound(hop=hop))
    answer = Answer(
        id=run.record.id,
        question=research.question,
        status=status,
        text="\n\n".join([body, *gaps, *([] if claims else _unread(coverage))]),
        claims=claims,
        citations=citations,
        hops=hops,
        missing=draft.missing or (state["missing"] if status != "answered" else []),
        warnings=list(dict.fromkeys([*warnings, *_unembedded(coverage), *_unread(coverage)])),
        coverage=coverage,
        usage=run.budget.usage,
        model=run.model,
        stopped=state.get("stopped", ""),
        passages=[Passage.of(hits[id_]) for id_ in passage_ids],
    )
    return {"answer": answer}


def _final_draft(run: Run, state: State, research: Research) -> Draft:
    """If nothing that a model wrote has been verified, the evidence is quoted instead."""
    if not state.get("stopped"):
        draft = Draft(**state["draft"])
    elif research.notes.kept:
        draft = Draft(status="partial")
    else:
        draft = run.fallback.verify(research, run.fallback.write(research))
    if draft.status == "not_found":
        draft.claims = []
    elif not draft.claims:
        draft.claims = _quoted(run, research.notes.kept)
    return draft


def _is_sample(run: Run, research: Research, draft: Draft) -> bool:
    """Whether the draft gives a few items where the question wants them all, or their number."""
    refs = [ref for claim in draft.claims for ref in claim.support]
    quotes = [_cut(run, ref).quote for ref in refs]
    question = research.question
    no_total = run.model == "none" and not tallies.holds_number(quotes)
    return bool(quotes) and (
        draft.tally
        or (tallies.wants_list(question) and (run.model == "none" or _gathered(run, refs)))
        or (no_total and tallies.wants_count(question))
        or tallies.counts_instances(research, quotes)
    )


def _gathered(run: Run, refs: list[SentenceRef]) -> bool:
    """False of a list that the prose of one passage states."""
    chunks = run.chunks([ref.passage_id for ref in refs])
    kinds = {chunk.sentences[ref.sentence].kind for chunk, ref in zip(chunks, refs, strict=True)}
    return len(set(chunks)) > 1 or "table_row" in kinds


def _cut(run: Run, ref: SentenceRef) -> Citation:
    [chunk] = run.chunks([ref.passage_id])
    return Citation.of(chunk, chunk.sentences[ref.sentence])


def _quoted(run: Run, refs: list[SentenceRef]) -> list[DraftClaim]:
    unique = {(ref.passage_id, ref.sentence): ref for ref in refs}
    return [DraftClaim(text=_cut(run, ref).quote, support=[ref]) for ref in unique.values()]


def _cited(run: Run, draft: Draft) -> tuple[list[Claim], list[Citation]]:
    claims, citations = [], dict[str, Citation]()
    for claim in draft.claims:
        cited = {citation.id: citation for citation in (_cut(run, ref) for ref in claim.support)}
        citations.update(cited)
        claims.append(Claim(text=claim.text, citation_ids=list(cited)))
    return claims, list(citations.values())


def _text(claims: list[Claim], citations: list[Citation]) -> str:
    numbers = {citation.id: number for number, citation in enumerate(citations, 1)}

    def marked(claim: Claim) -> str:
        # A source's own footnote marks would pass for ours.
        words = re.sub(r"\[(\d+)\]", r"(\1)", " ".join(claim.text.split()))
        marks = "".join(f"[{n}]" for n in sorted(numbers[id_] for id_ in claim.citation_ids))
        return f"{words} {marks}"

    return " ".join(map(marked, claims))


def _hops(run: Run, state: State, draft: Draft, cited: list[str]) -> list[Hop]:
    hops: list[Hop] = []
    earlier: list[Hit] = []
    for search in state["searches"]:
        hits = relinked(run.hits(search), draft.links, cited)
        hops += hops_of(search, hits, earlier, cited)
        earlier = sorted([*earlier, *hits], key=lambda hit: hit.chunk.id not in cited)
    return hops


def _limits_met(run: Run, state: State) -> list[str]:
    resume = f"To go on from the command line, ask again with --resume {run.record.id}"
    if state.get("stopped"):
        return [f"{state['stopped']} No conclusion was drawn. {resume}"]
    if state.get("pending"):
        return [f"The hop limit of {run.max_hops} was reached. {resume}"]
    return []


def _nothing_found(research: Research, draft: Draft) -> str:
    tried = dict.fromkeys(" ".join((asked.words or asked.text).split()) for asked in research.asked)
    outcome = "was found" if draft.status == "not_found" else "could be verified"
    return f"No answer {outcome}. Searched for: " + "; ".join(f'"{words}"' for words in tried)


def _sample_note(coverage: Coverage) -> str:
    return (
        f"This is not a count or a complete list: only {coverage.passages_read:,} of the "
        f"{coverage.passages:,} passages in scope were read. To put the question to every "
        "document, run: hopcite review"
    )


def _unembedded(coverage: Coverage) -> list[str]:
    if not coverage.unembedded:
        return []
    return [
        f"{coverage.unembedded:,} of the {coverage.passages:,} passages in scope have no vector "
        "yet, and were searched by keyword and name alone. To finish, ingest the folder."
    ]


def _unread(coverage: Coverage) -> list[str]:
    files = list(dict.fromkeys(PurePath(skipped.source).name for skipped in coverage.unread))
    if not files:
        return []
    more = f" and {len(files) - NAMES_SHOWN:,} more" if len(files) > NAMES_SHOWN else ""
    names = ", ".join(files[:NAMES_SHOWN]) + more
    return [f"Some files went unread, in whole or in part: {names}. For why, run: hopcite status"]
