"""Researcher's search without a language model."""

import datetime
from collections.abc import Mapping, Sequence

from hopcite.agent.parts import Parts
from hopcite.core.blocks import MetadataValue
from hopcite.core.errors import UsageError
from hopcite.core.records import EVERYTHING, Scope
from hopcite.core.types import Passage, Passages
from hopcite.tools.scope import narrow

MAX_QUESTION_CHARS = 10_000
MAX_RESULTS = 1_000

Globs = str | Sequence[str] | None
Day = datetime.date | str | None
Where = Mapping[str, MetadataValue] | None


def checked_question(question: str) -> str:
    if not isinstance(question, str):
        raise UsageError(f"A question is one string, not a {type(question).__name__}.")
    if not question.strip():
        raise UsageError("The question is blank. Say what you want to find out.")
    if len(question) > MAX_QUESTION_CHARS:
        raise UsageError(f"The question is over {MAX_QUESTION_CHARS:,} characters. Shorten it.")
    return question.strip().encode(errors="replace").decode()


class Searching(Parts):
    def search(
        self,
        query: str,
        k: int = 10,
        *,
        only: Globs = None,
        after: Day = None,
        before: Day = None,
        where: Where = None,
        scope: Scope = EVERYTHING,
    ) -> Passages:
        """The `k` best passages, each chosen given those before it.

        `only` (globs), `after`, `before` (inclusive dates) and `where` (metadata) narrow `scope`.
        """
        query = checked_question(query)
        if k not in range(1, MAX_RESULTS + 1):
            raise UsageError(f"k must be between 1 and {MAX_RESULTS:,}, not {k!r}.")
        self.require_documents()
        scope = narrow(self.store, scope, only=only, after=after, before=before, where=where)
        return Passages(Passage.of(hit) for hit in self.retriever.search(query, scope, k))
