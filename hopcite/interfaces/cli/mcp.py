"""The command `mcp`."""

from importlib.util import find_spec
from typing import Annotated

import typer

from hopcite.core.errors import MissingExtraError
from hopcite.interfaces.cli import common, serve


def mcp(
    paths: common.PathsArgument = None,
    index: common.IndexOption = None,
    http: Annotated[bool, typer.Option("--http", help="Use streamable HTTP, not stdio.")] = False,
    host: serve.HostOption = "127.0.0.1",
    port: serve.PortOption = 8766,
    only: common.OnlyOption = None,
    after: common.AfterOption = None,
    before: common.BeforeOption = None,
    where: common.WhereOption = None,
    model: common.ModelOption = None,
    embedder: common.EmbedderOption = None,
    web: common.WebOption = False,
    max_hops: common.MaxHopsOption = None,
    max_seconds: common.MaxSecondsOption = None,
    max_cost: common.MaxCostOption = None,
) -> None:
    """Offer ask, search, read and documents to other agents over MCP."""
    if not find_spec("mcp"):
        raise MissingExtraError("The MCP server", "mcp")
    from mcp.server.transport_security import TransportSecuritySettings

    from hopcite.interfaces.mcp_server import create_server
    from hopcite.interfaces.service import Service
    from hopcite.interfaces.web import listening
    from hopcite.interfaces.web.guard import Guard

    limits = {"max_hops": max_hops, "max_seconds": max_seconds, "max_cost": max_cost}
    researcher = common.open_researcher(index, model=model, embedder=embedder, **limits)
    service = Service(researcher, paths or (), only, after, before, common.pairs(where), web)
    service.check_ready()
    if not http:
        create_server(service).run()
        return
    with listening.listen(host, port, serve.token()) as socket:
        left_to_guard = TransportSecuritySettings(enable_dns_rebinding_protection=False)
        app = create_server(service).streamable_http_app(transport_security=left_to_guard)
        common.say(f"Serving at {listening.address(socket)}/mcp (Ctrl-C to stop)")
        listening.run(Guard(app, serve.token()), socket)
