"""The steps of a run. Each returns the part of the state that it changes."""

from hopcite.core.events import DraftWritten, HopFound
from hopcite.core.reasoner import Assessment, Draft, Research, SubQuestion
from hopcite.core.records import LOCAL_TOOLS, Hit
from hopcite.graphs.hops import hops_of
from hopcite.graphs.retrieval import FIRST_PASSAGES, FURTHER_PASSAGES, search, with_hits
from hopcite.graphs.run import Run
from hopcite.graphs.state import Errand, Search, State


def begin(run: Run, state: State) -> State:
    """Chain search on the question itself, before any model is called."""
    question = state["question"]
    tools = [*LOCAL_TOOLS] if run.coverage.documents else []
    asked = SubQuestion(text=question, chained=True, tools=[*tools, "web"] if run.web else tools)
    searches = [search(run, asked, [], FIRST_PASSAGES)]
    if run.record.history:
        last = run.record.history[-1]
        asked = SubQuestion(text=f"{last.question} {question}", chained=True, tools=tools)
        cited = [Hit(chunk, 0.0) for chunk in run.look_up(last.passage_ids)]
        searches.append(with_hits(run, search(run, asked, [], FURTHER_PASSAGES), cited))
    _report(run, searches, [])
    return {"searches": searches, "rounds": 1, "notes": {}, "missing": [], "stage": "plan"}


def plan(run: Run, state: State) -> State:
    run.budget.check()
    research = run.research(state)
    return _queue(research, run.reasoner.plan(research))


def retrieve(run: Run, errand: Errand) -> State:
    asked = SubQuestion(**errand["asked"])
    return {"arrivals": [search(run, asked, errand["known"], FURTHER_PASSAGES)]}


def gather(run: Run, state: State) -> State:
    """Joins the parallel searches. A round that found nothing new ends the searching."""
    known = set(known_ids(state))
    _report(run, state["arrivals"], run.research(state).hits)
    fresh = any(hit["id"] not in known for done in state["arrivals"] for hit in done["found"])
    return {
        "searches": [*state["searches"], *state["arrivals"]],
        "arrivals": [],
        "pending": [],
        "rounds": state["rounds"] + 1,
        "stage": "assess" if fresh else "write",
    }


def assess(run: Run, state: State) -> State:
    run.budget.check()
    research = run.research(state)
    return _queue(research, run.reasoner.assess(research))


def write(run: Run, state: State) -> State:
    draft = run.reasoner.write(run.research(state))
    if run.model != "none" and draft.claims:
        run.listener(DraftWritten(text=" ".join(claim.text for claim in draft.claims)))
    return {"draft": draft.model_dump(), "stage": "verify"}


def verify(run: Run, state: State) -> State:
    draft = run.reasoner.verify(run.research(state), Draft(**state["draft"]))
    return {"draft": draft.model_dump(), "stage": "conclude"}


def known_ids(state: State) -> list[str]:
    return list(dict.fromkeys(hit["id"] for done in state["searches"] for hit in done["found"]))


def _queue(research: Research, assessment: Assessment) -> State:
    pending: list[SubQuestion] = []
    for asked in assessment.follow_ups:
        if asked not in research.asked and asked not in pending:
            pending.append(asked)
    return {
        "pending": [asked.model_dump() for asked in pending],
        "notes": research.notes.model_dump(),
        "missing": assessment.missing,
        "stage": "write",
    }


def _report(run: Run, searches: list[Search], earlier: list[Hit]) -> None:
    if run.costs_money:
        run.save()  # before the checkpoint, so that removing a file always finds this run
    for done in searches:
        hops = hops_of(done, run.hits(done), earlier)
        for hop in hops[:1] if run.model == "none" else hops:  # its quotes will settle the links
            run.listener(HopFound(hop=hop))
