"""The one object that every interface works through."""

import functools
from collections.abc import Callable, Coroutine, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, ParamSpec, TypeVar

from hopcite.agent.parts import PathLike
from hopcite.agent.reviewing import Reviewing
from hopcite.core.errors import UsageError
from hopcite.core.records import Scope
from hopcite.core.reports import CheckReport, Review
from hopcite.core.types import Answer

if TYPE_CHECKING:
    from langchain_core.retrievers import BaseRetriever
    from langchain_core.tools import BaseTool

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


@contextmanager
def _notebook_listener(options: dict[str, Any]) -> Iterator[None]:
    """In a notebook, gives a call that has no listener one that draws its progress."""
    from hopcite.render.live import in_notebook, live_progress

    if "listener" in options or not in_notebook():
        yield
        return
    with live_progress() as options["listener"]:
        yield


def _shown(method: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    @functools.wraps(method)
    def call(*args: Arguments.args, **options: Arguments.kwargs) -> Result:
        with _notebook_listener(options):
            return method(*args, **options)

    return call


def _shown_awaited(
    method: Callable[Arguments, Coroutine[Any, Any, Result]],
) -> Callable[Arguments, Coroutine[Any, Any, Result]]:
    @functools.wraps(method)
    async def call(*args: Arguments.args, **options: Arguments.kwargs) -> Result:
        with _notebook_listener(options):
            return await method(*args, **options)

    return call


class Researcher(Reviewing):
    """Index documents, search them, and answer questions with checked citations."""

    add = _shown(Reviewing.add)
    aask = _shown_awaited(Reviewing.aask)
    ask = _shown(Reviewing.ask)
    copy = _shown(Reviewing.copy)
    ingest = _shown(Reviewing.ingest)
    reembed = _shown(Reviewing.reembed)
    review = _shown(Reviewing.review)

    def save(self, result: Answer | Review, path: PathLike) -> Path:
        """As .html, .json or .csv; an answer also as .md, and a review as .xlsx."""
        from hopcite.ingest.listing import resolved
        from hopcite.render.export import save

        place = resolved(Path(path).expanduser())
        if self.store.counts(Scope(within=(place,))).documents:
            raise UsageError(f"Cannot save over {path}, an indexed document. Name another file.")
        return save(result, path)

    @staticmethod
    def check(saved: Answer | Review | PathLike, folder: PathLike | None = None) -> CheckReport:
        """Whether each quote still stands in its file, which may have been moved to `folder`."""
        from hopcite.agent.checking import check

        return check(saved, folder)

    def as_tool(self, name: str = "research", description: str = "", **options: Any) -> "BaseTool":
        """A LangChain tool that takes a question. The model cannot alter `ask`'s `options`."""
        from hopcite.agent.langchain_adapters import research_tool

        return research_tool(self, name, description, **options)

    def as_retriever(self, k: int = 10, **options: Any) -> "BaseRetriever":
        """A LangChain retriever over `search`, which is given `options`."""
        from hopcite.agent.langchain_adapters import ChainRetriever

        return ChainRetriever(researcher=self, k=k, options=options)
