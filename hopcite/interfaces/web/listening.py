"""Opens a port for the page or for MCP, and serves on it."""

import ipaddress
import re
import socket
from contextlib import suppress

import uvicorn
from starlette.types import ASGIApp

from hopcite.core.errors import HopciteError, UsageError

MIN_TOKEN_CHARS = 16


def listen(host: str, port: int, token: str | None) -> socket.socket:
    if token and not re.fullmatch(rf"[!-~]{{{MIN_TOKEN_CHARS},}}", token):
        raise UsageError(f"The token needs {MIN_TOKEN_CHARS} or more ASCII characters, no spaces.")
    if not token and not _is_loopback(host):
        raise UsageError(f"Other machines can reach {host!r}. Set HOPCITE_TOKEN to a secret first.")
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        raise HopciteError(
            f"Cannot listen on {host}, port {port}: {error.strerror}. Try another --port or --host."
        ) from None
    # Connections inherit this. Without it, each reply's body waits 40 ms for its header's ACK.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def address(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    if ipaddress.ip_address(host).is_unspecified:
        host = socket.gethostname()
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def run(app: ASGIApp, listener: socket.socket) -> None:
    config = uvicorn.Config(app, log_level="warning", ws="none", timeout_graceful_shutdown=2)
    with suppress(KeyboardInterrupt):  # the ordinary way to stop
        uvicorn.Server(config).run([listener])


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
