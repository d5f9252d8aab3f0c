"""A loopback Tavily that enforces the documented rules."""

from tests.support.loopback import Loopback, Response

KEY = "tvly-loopback-0123456789"
FIELDS = {
    "/search": {"query", "search_depth", "max_results"},
    "/extract": {"urls", "format", "timeout"},
}


def failure(status, message="No."):
    return Response({"detail": {"error": message}}, status)


class TavilyServer(Loopback):
    """Every search returns all of `pages`. `faults[path]` are sent first, one a request."""

    def __init__(self):
        super().__init__()
        self.pages = {}  # url: dict of title, content and, if it can be extracted, raw_content
        self.faults = {"/search": [], "/extract": []}
        self.requests = []

    @property
    def queries(self):
        return [body["query"] for path, body in self.requests if path == "/search"]

    def respond(self, path, headers, body):
        self.requests.append((path, body))
        if headers.get("Authorization") != f"Bearer {KEY}":
            return failure(401, f"Unauthorized: {headers.get('Authorization')}")
        if not body.keys() <= FIELDS[path]:
            return failure(400, f"Unknown fields: {body.keys() - FIELDS[path]}")
        if self.faults[path]:
            fault = self.faults[path].pop(0)
            return fault() if callable(fault) else fault
        return self._search(body) if path == "/search" else self._extract(body["urls"])

    def _search(self, body):
        if not 0 < len(body["query"]) < 400 or body["max_results"] > 20:
            return failure(400, "Query is too long.")
        results = [
            {"url": url, "score": 0.5, **page, "raw_content": None}
            for url, page in self.pages.items()
        ]
        return Response({"query": body["query"], "results": results[: body["max_results"]]})

    def _extract(self, urls):
        if not 0 < len(urls) <= 20:
            return failure(400, "Give 1 to 20 URLs.")
        texts = {url: self.pages.get(url, {}).get("raw_content") for url in urls}
        results = [{"url": url, "raw_content": text} for url, text in texts.items() if text]
        failed = [{"url": url, "error": "Failed"} for url, text in texts.items() if not text]
        return Response({"results": results, "failed_results": failed})
