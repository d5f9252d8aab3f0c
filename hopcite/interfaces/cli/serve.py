"""The command `serve`, and the options that it shares with `mcp`."""

import os
from importlib.util import find_spec
from typing import Annotated

import typer

from hopcite.core.errors import MissingExtraError
from hopcite.interfaces.cli import common

HostOption = Annotated[str, typer.Option(help="Any but a loopback address needs HOPCITE_TOKEN.")]
PortOption = Annotated[int, typer.Option(min=0, max=65535, help="0 takes any that is free.")]


def token() -> str | None:
    """From the environment, because other users of the machine can see a command's arguments."""
    return os.environ.get("HOPCITE_TOKEN") or None


def serve(
    paths: common.PathsArgument = None,
    index: common.IndexOption = None,
    host: HostOption = "127.0.0.1",
    port: PortOption = 8765,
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
    """Serve a page for asking and reading, over a JSON API."""
    if not all(map(find_spec, ["fastapi", "PIL", "uvicorn"])):
        raise MissingExtraError("The page", "serve")
    from hopcite.interfaces.cli.printing import print_report
    from hopcite.interfaces.service import Service
    from hopcite.interfaces.web import listening
    from hopcite.interfaces.web.app import create_app

    limits = {"max_hops": max_hops, "max_seconds": max_seconds, "max_cost": max_cost}
    researcher = common.open_researcher(index, model=model, embedder=embedder, **limits)
    with researcher, listening.listen(host, port, token()) as socket:
        service = Service(researcher, paths or (), only, after, before, common.pairs(where), web)
        service.check_ready()
        if paths:
            with common.progress() as listener:
                report = service.sync(listener)
            print_report(report)
            service.scope()  # refuses a glob that matches nothing
        common.say(f"Serving at {listening.address(socket)} (Ctrl-C to stop)")
        listening.run(create_app(service, token()), socket)
