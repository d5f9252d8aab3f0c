"""A JSON service on 127.0.0.1 that records what it is sent."""

import json
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Response:
    body: dict | str
    status: int = 200
    headers: dict = field(default_factory=dict)


class Loopback:
    """Subclasses define `respond(path, headers, body)`; returning None drops the connection."""

    def __init__(self):
        self.closing = threading.Event()
        self.lock = threading.Lock()
        service = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                if not (response := service.respond(self.path, self.headers, body)):
                    return
                text = (
                    response.body if isinstance(response.body, str) else json.dumps(response.body)
                )
                with suppress(OSError):  # the client may have gone
                    self.send_response(response.status)
                    for header in {"Content-Type": "application/json", **response.headers}.items():
                        self.send_header(*header)
                    self.end_headers()
                    self.wfile.write(text.encode())

            def log_message(self, *_):
                pass

        class Server(ThreadingHTTPServer):
            request_queue_size = 64

        self._server = Server(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self._server.shutdown()
        self._server.server_close()
