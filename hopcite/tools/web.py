"""The web as a fourth tool: Tavily finds and extracts pages, which are then read like files."""

import datetime
import json
import re
from collections.abc import Callable, MutableMapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from pydantic import BaseModel, ValidationError

from hopcite.core.errors import HopciteError, UsageError
from hopcite.core.records import Chunk, Hit
from hopcite.core.text import terms
from hopcite.ingest.readers.markdown import parse_markdown
from hopcite.ingest.revision import build_revision
from hopcite.models.chat_budget import Budget, StoppedError, TransientError
from hopcite.models.chat_keys import api_key, redacted
from hopcite.tools.retriever import Retriever
from hopcite.tools.web_queries import safe_query

PAGES = 5  # a search; extracting five costs one credit
MAX_PAGE_CHARS = 200_000
RANKED_PASSAGES = 40  # those that share most words with the query; embedding is slow
DOLLARS_A_REQUEST = 0.008
TIMEOUT_SECONDS = 30


class Page(BaseModel):
    url: str
    title: str | None = None
    content: str | None = None  # from a search: an excerpt
    raw_content: str | None = None
    published_date: str | None = None
    retrieved: datetime.date | None = None


class Pages(BaseModel):
    results: list[Page]


@dataclass
class WebResult:
    hits: list[Hit] = field(default_factory=list)
    queries: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def tavily_key() -> str:
    if key := api_key("TAVILY_API_KEY"):
        return key
    raise UsageError("--web needs TAVILY_API_KEY. Set it, or ask without --web.")


@dataclass
class Web:
    key: str = field(repr=False)
    url: str | None
    retriever: Retriever
    budget: Budget
    paid: MutableMapping[str, str]  # the URLs that each query gave
    pages: MutableMapping[str, str]
    _chunks: dict[str, list[Chunk]] = field(default_factory=dict)

    def search(
        self, query: str, k: int, *, private: Sequence[str], public: Sequence[str]
    ) -> WebResult:
        """A failure is a warning, unless the key was rejected."""
        result = WebResult()
        sent = safe_query(query, private, public)
        if not terms(sent):
            result.warnings.append("A web query was withheld: it held only the documents' words.")
            return result
        key = f"web:{sent}"
        try:
            if key not in self.paid:
                self.budget.afford(DOLLARS_A_REQUEST)
                result.queries.append(sent)
                self.paid[key] = json.dumps(self._fetch(sent, result.warnings))
        except StoppedError as error:
            result.warnings.append(f"A web search failed. {error}")
            return result
        result.queries = [sent]
        chunks = [chunk for url in json.loads(self.paid[key]) for chunk in self._read(url)]
        wanted = set(terms(query))
        chunks.sort(key=lambda chunk: -len(wanted.intersection(chunk.terms)))
        ranked = self.retriever.rank(query, chunks[:RANKED_PASSAGES], k) if chunks else []
        result.hits = [replace(hit, tools=("web",)) for hit in ranked]
        return result

    def chunks(self) -> list[Chunk]:
        """Of every page that this run has fetched."""
        return [chunk for url in list(self.pages) for chunk in self._read(url)]

    def _fetch(self, query: str, warnings: list[str]) -> list[str]:
        """Only URLs that the search returned are extracted."""
        results = self._request("search", query=query, search_depth="basic", max_results=PAGES)
        found = {page.url: page for page in results[:PAGES] if re.match("https?://", page.url)}
        if new := [url for url in found if url not in self.pages]:
            texts = {}
            try:
                extracted = self._request("extract", urls=new, format="markdown")
                texts = {page.url: page.raw_content for page in extracted}
            except StoppedError as error:
                warnings.append(f"Web pages could not be extracted. {error}")
            for url in new:
                if not texts.get(url):
                    warnings.append(f"Only the search's excerpt of {url} could be read.")
                text = (texts.get(url) or found[url].content or "")[:MAX_PAGE_CHARS]
                update = {"content": None, "raw_content": text, "retrieved": datetime.date.today()}
                self.pages.setdefault(url, found[url].model_copy(update=update).model_dump_json())
        return list(found)

    def _read(self, url: str) -> list[Chunk]:
        if url not in self._chunks:
            page = Page.model_validate_json(self.pages[url])
            parsed = parse_markdown(page.raw_content or "")
            parsed.source, parsed.title = url, page.title or parsed.title
            parsed.date = _published(page) or page.retrieved
            for block in parsed.blocks:
                block.part = f"{'published' if _published(page) else 'retrieved'} {parsed.date}"
            self._chunks[url] = build_revision("", parsed, self.retriever.embedder).chunks
        return self._chunks[url]

    def _request(self, endpoint: str, **fields: Any) -> list[Page]:
        from tavily import TavilyClient

        def send() -> list[Page]:
            self.budget.afford(DOLLARS_A_REQUEST)
            with TavilyClient(self.key, api_base_url=self.url) as client:
                call = getattr(client, endpoint)
                pages = _translated(lambda: call(**fields, timeout=TIMEOUT_SECONDS))
            self.budget.charge(0, 0, DOLLARS_A_REQUEST, calls=0)
            return pages

        return self.budget.attempt(send)


def _translated(call: Callable[[], object]) -> list[Page]:
    """Tavily's errors have no common base; those of its HTTP library are all OSErrors."""
    from tavily import errors

    try:
        return Pages.model_validate(call()).results
    except errors.InvalidAPIKeyError:
        raise HopciteError("Tavily rejected the API key. Check TAVILY_API_KEY.") from None
    except (errors.BadRequestError, errors.ForbiddenError) as error:
        raise StoppedError(f"Tavily refused the request: {redacted(error)}.") from None
    except (errors.UsageLimitExceededError, errors.TimeoutError, OSError) as error:
        raise TransientError(f"Tavily did not answer: {redacted(error)}.") from None
    except ValidationError:
        raise StoppedError("Tavily's reply was malformed.") from None


def _published(page: Page) -> datetime.date | None:
    from dateutil import parser

    with suppress(ValueError, OverflowError):
        return parser.parse(page.published_date or "").date()
    return None
