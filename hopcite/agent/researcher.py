"""The one object that every interface works through."""

from __future__ import annotations

from hopcite.agent.asking import Asking


class Researcher(Asking):
    """Index documents, search them, and answer questions with checked citations."""
