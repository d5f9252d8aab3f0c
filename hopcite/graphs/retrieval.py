"""Carries out one sub-question with the tools and scope that it names."""

from collections.abc import Sequence
from dataclasses import replace

from hopcite.core.errors import UsageError
from hopcite.core.reasoner import SubQuestion
from hopcite.core.records import Hit, Scope
from hopcite.graphs.run import Run
from hopcite.graphs.state import Found, Search
from hopcite.tools.fusion import interleave
from hopcite.tools.scope import narrow

FIRST_PASSAGES = 10
FURTHER_PASSAGES = 5  # new ones, for each later search


def search(run: Run, asked: SubQuestion, known: Sequence[str], k: int) -> Search:
    """Up to `k` passages beyond the `known` ones, with any known ones that rank among them."""
    result = Search(asked=asked.model_dump(), found=[], web_queries=[], warnings=[])
    hits = _neighbours(run, asked) if asked.around else _local(run, asked, known, k)
    if run.web and "web" in asked.tools:
        private = [chunk.text for chunk in run.chunks(known) if chunk.document.path]
        private += [turn.answer for turn in run.record.history if private]
        public = [turn.question for turn in (*run.record.history, run.record.turn)]
        web = run.web.search(asked.words or asked.text, k, private=private, public=public)
        run.save()  # what it paid for
        result.update({"web_queries": web.queries, "warnings": web.warnings})
        hits = interleave([hits, web.hits], len(hits) + len(web.hits))
    return with_hits(run, result, hits)


def with_hits(run: Run, result: Search, hits: Sequence[Hit]) -> Search:
    run.hold([hit.chunk for hit in hits])
    result["found"] += [
        Found(
            id=hit.chunk.id,
            score=float(hit.score),
            tools=list(hit.tools),
            link=hit.link,
            linked_from=hit.linked_from,
        )
        for hit in hits
    ]
    return result


def _local(run: Run, asked: SubQuestion, known: Sequence[str], k: int) -> list[Hit]:
    tools = tuple(tool for tool in asked.tools if tool != "web")
    if not tools or not run.coverage.documents:
        return []
    hits = run.retriever.search(
        asked.words or asked.text,
        _narrowed(run, asked),
        k + min(k, len(known)),
        tools=tools,
        found=[chunk for chunk in run.chunks(asked.after) if chunk.document.path],
        chained=asked.chained,
    )
    new = [place for place, hit in enumerate(hits) if hit.chunk.id not in known]
    return hits[: new[k]] if len(new) > k else hits


def _narrowed(run: Run, asked: SubQuestion) -> Scope:
    """A planner's glob that matches nothing is passed over."""
    scope, places = run.record.scope, set(asked.documents)
    for glob in asked.only:
        try:
            places.update(narrow(run.store, scope, only=glob).within or ())
        except UsageError:
            continue
    return replace(scope, within=tuple(sorted(places))) if places else scope


def _neighbours(run: Run, asked: SubQuestion) -> list[Hit]:
    centres = [chunk for chunk in run.chunks(asked.around) if chunk.document.path]
    return [Hit(chunk, 0.0) for beside in run.store.neighbours(centres) for chunk in beside]
