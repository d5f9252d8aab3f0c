"""Decides who may talk to an HTTP server, and tells browsers to load nothing from elsewhere."""

import hmac
import re
from collections.abc import Collection

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

RESPONSE_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; "
        "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "Cache-Control": "no-store",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}
_LOOPBACK_HOST = re.compile(r"(localhost|127(\.\d{1,3}){3}|\[::1\])(:\d+)?")


class Guard:
    """Without a token, Host must name this machine, so a rebound DNS name gets nothing.

    With one, every path but those in `public` needs it. Another site's page is always refused.
    """

    def __init__(self, app: ASGIApp, token: str | None, public: Collection[str] = ()) -> None:
        self.app, self.token, self.public = app, token, public

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self.app(scope, receive, send)

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(RESPONSE_HEADERS)
            await send(message)

        app = self._refusal(Headers(scope=scope), scope["path"]) or self.app
        return await app(scope, receive, send_with_headers)

    def _refusal(self, headers: Headers, path: str) -> JSONResponse | None:
        host = headers.get("host", "").lower()
        if not self.token and not _LOOPBACK_HOST.fullmatch(host):
            return JSONResponse({"detail": "This server answers only as localhost."}, 421)
        if headers.get("origin") not in (None, f"http://{host}", f"https://{host}"):
            return JSONResponse({"detail": "Requests from other sites are refused."}, 403)
        if self.token and path not in self.public:
            scheme, _, given = headers.get("authorization", "").partition(" ")
            valid = hmac.compare_digest(given.encode(), self.token.encode())
            if scheme.lower() != "bearer" or not valid:
                detail = {"detail": "This server needs its token."}
                return JSONResponse(detail, 401, {"WWW-Authenticate": "Bearer"})
        return None
