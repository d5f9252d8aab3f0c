"""The page and the JSON API under it."""

import threading
from collections.abc import AsyncIterable, AsyncIterator
from contextlib import aclosing
from importlib.metadata import version
from importlib.resources import files
from pathlib import Path
from typing import Annotated, Any, Literal

from fastapi import APIRouter, FastAPI, HTTPException, Query, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.sse import EventSourceResponse
from pydantic import BaseModel, ConfigDict, Field
from starlette.types import ASGIApp

from hopcite.agent.reading import MAX_REACH
from hopcite.core.errors import HopciteError, UsageError
from hopcite.core.events import Event, Finished, Listener, ignore
from hopcite.core.records import Scope
from hopcite.core.reports import Excerpt
from hopcite.core.types import Answer, IngestReport, Model, Passage
from hopcite.interfaces.bridge import Work, events_then_result
from hopcite.interfaces.service import After, Before, Listing, Only, Service
from hopcite.interfaces.web.guard import Guard
from hopcite.interfaces.web.pages import PageView, draw_page
from hopcite.render.export import FORMATS
from hopcite.render.html import style_sheet, to_fragment

MAX_BODY_BYTES = 8 * 1024 * 1024
MEDIA_TYPES = {
    "html": "text/html",
    "css": "text/css",
    "js": "text/javascript",
    "svg": "image/svg+xml",
    "md": "text/markdown",
    "json": "application/json",
    "csv": "text/csv",
}


class Narrowing(BaseModel):
    model_config = ConfigDict(extra="forbid")

    only: Only = None
    after: After = None
    before: Before = None


class Question(Narrowing):
    question: str
    follow_up: str | None = Field(None, description="The id of an answer from this server")
    max_seconds: float | None = Field(None, gt=0, description="Can only lower the server's limit")


class Search(Narrowing):
    query: str
    k: int = 10


class GivenAnswer(Answer):
    model_config = ConfigDict(defer_build=False)  # pydantic warns of a deferred request body


class About(Model):
    model: str
    web: bool
    folders: list[str]  # the names of those that sync reads
    documents: int
    unread: int


class Synced(Model):
    type: Literal["report"] = "report"
    report: IngestReport


class Failed(Model):
    type: Literal["error"] = "error"
    detail: str


def create_app(service: Service, token: str | None = None) -> ASGIApp:
    app = FastAPI(
        title="hopcite",
        version=version("hopcite"),
        docs_url=None,  # both viewers load scripts from other hosts
        redoc_url=None,
        max_body_size=MAX_BODY_BYTES,
        telemetry={"auto_configure": False, "tracing": False, "metrics": False, "logs": False},
        exception_handlers={HopciteError: _explain, RequestValidationError: _explain},
    )
    app.include_router(_research_routes(service), prefix="/api")
    app.include_router(_document_routes(service), prefix="/api")
    assets = {f"/{f.name}": f.read_bytes() for f in files(__package__).joinpath("static").iterdir()}
    assets |= {"/answer.css": style_sheet().encode(), "/": assets["/index.html"]}

    async def asset(request: Request) -> Response:
        path = request.scope["path"]
        return Response(assets[path], media_type=MEDIA_TYPES[path.partition(".")[2] or "html"])

    for path in assets:
        app.add_route(path, asset)
    return Guard(app, token, public=assets)


def _research_routes(service: Service) -> APIRouter:
    routes = APIRouter()

    def scope_of(body: Narrowing) -> Scope:
        return service.scope(body.only, body.after, body.before)

    def run(body: Question, listener: Listener, cancelled: threading.Event | None = None) -> Answer:
        return service.ask(
            body.question, scope_of(body), listener, cancelled, body.follow_up, body.max_seconds
        )

    @routes.post("/ask")
    def ask(body: Question) -> Answer:
        """Answer a question, with a quote behind every claim."""
        return run(body, ignore)

    @routes.post("/ask/stream", response_class=EventSourceResponse)
    async def ask_stream(body: Question) -> AsyncIterable[Event | Failed]:
        """Report each hop as it is made. The last event is `answer` or `error`."""
        async for event in _stream(lambda *caller: Finished(answer=run(body, *caller))):
            yield event

    @routes.post("/search")
    def search(body: Search) -> list[Passage]:
        """Find the chain of evidence, with no language model."""
        return service.researcher.search(body.query, body.k, scope=scope_of(body))

    @routes.post("/render/{form}", response_class=Response)
    def render(
        form: Literal["fragment", "html", "md", "csv", "json"], answer: GivenAnswer
    ) -> Response:
        """Turn an answer into a file, or into a fragment of HTML for /answer.css."""
        if form == "fragment":
            return Response(to_fragment(answer), media_type=MEDIA_TYPES["html"])
        return Response(FORMATS[Answer][f".{form}"](answer), media_type=MEDIA_TYPES[form])

    return routes


def _document_routes(service: Service) -> APIRouter:
    routes, researcher = APIRouter(), service.researcher

    @routes.get("/about")
    def about() -> About:
        """What this server searches, and with which model."""
        coverage = researcher.coverage(service.scope())
        return About(
            model=researcher.model_name(),
            web=service.web,
            folders=[Path(path).name for path in service.paths],
            documents=coverage.documents,
            unread=len(coverage.unread),
        )

    @routes.get("/documents")
    def documents(
        matching: Annotated[str, Query(max_length=200)] = "",
        offset: Annotated[int, Query(ge=0)] = 0,
        limit: Annotated[int, Query(ge=1, le=1000)] = 100,
    ) -> Listing:
        """List the documents in scope, and the files that went unread."""
        return service.documents(service.scope(), matching, offset, limit)

    @routes.get("/read")
    def read(id: str, reach: Annotated[int, Query(ge=0, le=MAX_REACH)] = 1) -> Excerpt:
        """The text around a citation or passage."""
        return researcher.read(id, reach, scope=service.scope())

    @routes.get("/open")
    def open_document(path: str, source: str) -> Excerpt:
        """The start of a document that /documents lists."""
        return researcher.opening(path, source, scope=service.scope())

    @routes.get("/page")
    def page(id: str, number: Annotated[int | None, Query(ge=1)] = None) -> PageView:
        """A page of the PDF that holds a citation (by default the cited one), and its place."""
        excerpt = read(id, reach=0)
        if excerpt.state != "current":
            raise HTTPException(404 if excerpt.state == "unknown" else 409, excerpt.note)
        if not excerpt.page or not excerpt.path.lower().endswith(".pdf"):
            raise HTTPException(404, "The source is not a PDF file.")
        return draw_page(excerpt, number or excerpt.page)

    @routes.post("/sync", response_class=EventSourceResponse)
    async def sync() -> AsyncIterable[Event | Synced | Failed]:
        """Sync the folders that the server was started with. Ends in `report` or `error`."""
        async for event in _stream(lambda listener, _: Synced(report=service.sync(listener))):
            yield event

    return routes


async def _stream(work: Work[Model]) -> AsyncIterator[Any]:
    try:
        async with aclosing(events_then_result(work)) as events:
            async for event in events:
                yield event
    except HopciteError as error:
        yield Failed(detail=str(error))


async def _explain(request: Request, error: Exception) -> Response:
    if isinstance(error, RequestValidationError):
        first = error.errors()[0]
        field = next(part for part in reversed(first["loc"]) if isinstance(part, str))
        return JSONResponse({"detail": f"{field}: {first['msg']}."}, 422)
    return JSONResponse({"detail": str(error)}, 400 if isinstance(error, UsageError) else 503)
