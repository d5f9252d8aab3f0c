"""Builds the Answer from verified claims. Code cuts every quote and numbers every citation."""

from hopcite.core.reasoner import Draft, DraftClaim, Research, SentenceRef
from hopcite.core.records import Hit
from hopcite.core.types import Answer, Citation, Claim, Hop, Passage
from hopcite.graphs.hops import hops_of
from hopcite.graphs.run import Run
from hopcite.graphs.state import Result, State
from hopcite.graphs.tallies import needs_whole_scope

NAMES_SHOWN = 3


def conclude(run: Run, state: State) -> Result:
    research = run.research(state)
    stopped = state.get("stopped", "")
    draft = _evidence_so_far(run, research) if stopped else Draft(**state["draft"])
    if draft.status == "not_found":
        draft.claims = []
    hits = {hit.chunk.id: hit for hit in research.hits}
    citations: dict[str, Citation] = {}
    claims = []
    for claim in draft.claims:
        cited = {citation.id: citation for citation in (_cut(hits, ref) for ref in claim.support)}
        citations.update(cited)
        claims.append(Claim(text=claim.text, citation_ids=list(cited)))
    passage_ids = list(dict.fromkeys(citation.passage_id for citation in citations.values()))
    read = sum(bool(hit.chunk.document.path) for hit in research.hits)
    answer = Answer(
        id=run.record.id,
        question=research.question,
        status=draft.status,
        text=_text(claims, list(citations)),
        claims=claims,
        citations=list(citations.values()),
        hops=_hops(run, state, passage_ids),
        missing=draft.missing or (state["missing"] if draft.status != "answered" else []),
        coverage=run.coverage.model_copy(update={"passages_read": read}),
        model=run.model,
        passages=[Passage.of(hits[id_]) for id_ in passage_ids],
    )
    run.record.turn.answer = " ".join(claim.text for claim in claims)
    run.record.turn.passage_ids = passage_ids
    run.save()
    gaps = _gaps(run, state, research, draft, answer)
    if gaps and answer.status != "conflicting":
        answer.status = "partial"
    if not claims:
        answer.text = _nothing_found(research, draft)
    unread = _unread(answer)
    answer.text = "\n\n".join([answer.text, *gaps, *([] if claims else unread)])
    warnings = [*run.warnings, *(w for done in state["searches"] for w in done["warnings"])]
    warnings += [*research.notes.warnings, *draft.warnings, *gaps, *_unembedded(answer), *unread]
    answer.warnings = list(dict.fromkeys(warnings))
    answer.usage = run.budget.usage
    return {"answer": answer}


def _evidence_so_far(run: Run, research: Research) -> Draft:
    """Quotes alone: whatever a model wrote has not been verified."""
    if not research.notes.kept:
        return run.fallback.verify(research, run.fallback.write(research))
    hits = {hit.chunk.id: hit for hit in research.hits}
    claims = [DraftClaim(text=_cut(hits, ref).quote, support=[ref]) for ref in research.notes.kept]
    return Draft(status="partial", claims=claims)


def _cut(hits: dict[str, Hit], ref: SentenceRef) -> Citation:
    chunk = hits[ref.passage_id].chunk
    return Citation.of(chunk, chunk.sentences[ref.sentence])


def _text(claims: list[Claim], citation_ids: list[str]) -> str:
    def marked(claim: Claim) -> str:
        numbers = sorted(citation_ids.index(id_) + 1 for id_ in claim.citation_ids)
        return f"{' '.join(claim.text.split())} {''.join(f'[{n}]' for n in numbers)}"

    return " ".join(map(marked, claims))


def _hops(run: Run, state: State, cited: list[str]) -> list[Hop]:
    hops: list[Hop] = []
    earlier: list[Hit] = []
    for search in state["searches"]:
        hits = run.hits(search)
        hops += hops_of(search, hits, earlier, cited)
        earlier = sorted([*earlier, *hits], key=lambda hit: hit.chunk.id not in cited)
    return hops


def _gaps(run: Run, state: State, research: Research, draft: Draft, answer: Answer) -> list[str]:
    """Reasons why the answer is only partial, whatever the reasoner made of its evidence."""
    gaps = []
    resume = f"To go on, ask again with --resume {answer.id}"
    if state.get("stopped"):
        gaps.append(f"{state['stopped']} No conclusion was drawn. {resume}")
    elif state.get("pending"):
        gaps.append(f"The hop limit of {run.max_hops} was reached. {resume}")
    if not answer.claims:
        gaps += _unembedded(answer)
        if any(done["warnings"] and not done["found"] for done in state["searches"]):
            gaps.append("A web search failed, so the answer may yet be there.")
    coverage = answer.coverage
    quotes = [citation.quote for citation in answer.citations]
    unseen = coverage.passages_read < coverage.passages
    if quotes and unseen and (draft.tally or needs_whole_scope(research, quotes)):
        gaps.append(
            f"This is not a count or a complete list: only {coverage.passages_read:,} of the "
            f"{coverage.passages:,} passages in scope were read. To put the question to every "
            "document, run: hopcite review"
        )
    return gaps


def _nothing_found(research: Research, draft: Draft) -> str:
    tried = dict.fromkeys(" ".join((asked.words or asked.text).split()) for asked in research.asked)
    outcome = "was found" if draft.status == "not_found" else "could be verified"
    return f"No answer {outcome}. Searched for: " + "; ".join(f'"{words}"' for words in tried)


def _unembedded(answer: Answer) -> list[str]:
    waiting, passages = answer.coverage.unembedded, answer.coverage.passages
    note = (
        f"{waiting:,} of the {passages:,} passages in scope have no vector yet and were searched "
        "by keyword and name alone. To finish them, run: hopcite ingest"
    )
    return [note] if waiting else []


def _unread(answer: Answer) -> list[str]:
    sources = list(dict.fromkeys(skipped.source for skipped in answer.coverage.unread))
    names = ", ".join(sources[:NAMES_SHOWN])
    if len(sources) > NAMES_SHOWN:
        names += f" and {len(sources) - NAMES_SHOWN:,} more"
    return [f"Unread in whole or in part: {names}. For the reasons, run: hopcite status"] * bool(
        sources
    )
