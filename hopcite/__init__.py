"""Multi-hop research over your documents, with every claim tied to exact words."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from hopcite.agent.researcher import Researcher
    from hopcite.core.errors import HopciteError
    from hopcite.core.types import Answer, Citation, IngestReport, Passage

__all__ = ["Answer", "Citation", "HopciteError", "IngestReport", "Passage", "Researcher"]

_HOMES = {"Researcher": "agent.researcher", "HopciteError": "core.errors"}


def __getattr__(name: str) -> object:
    if name not in __all__:
        raise AttributeError(f"module 'hopcite' has no attribute {name!r}")
    return getattr(import_module(f"hopcite.{_HOMES.get(name, 'core.types')}"), name)
