"""Builds HTML so that every string is text unless it was made here."""

from collections.abc import Iterable
from html import escape
from typing import TypeAlias

from hopcite.render.wording import printable


class Html(str):
    """Markup, in which all text has been escaped."""


Content: TypeAlias = "str | Iterable[Content] | None"


def join(*children: Content) -> Html:
    return Html("".join(map(_markup, children)))


def tag(name: str, *children: Content, **attributes: object) -> Html:
    """`name` may carry classes: "p.note". Underscores in attribute names become hyphens."""
    name, *classes = name.split(".")
    written = "".join(
        f' {key.replace("_", "-")}="{escape(printable(str(value)))}"'
        for key, value in {"class": " ".join(classes) or None, **attributes}.items()
        if value is not None
    )
    return Html(f"<{name}{written}>{join(*children)}</{name}>")


def bullets(items: Iterable[Content]) -> Html:
    return tag("ul", (tag("li", item, dir="auto") for item in items))


def table(header: Iterable[Content], rows: Iterable[Iterable[Content]]) -> Html:
    head = tag("tr", (tag("th", name, scope="col") for name in header))
    body = (tag("tr", (tag("td", cell, dir="auto") for cell in row)) for row in rows)
    return tag("div.hc-scroll", tag("table", tag("thead", head), tag("tbody", body)), tabindex=0)


def _markup(child: Content) -> str:
    if isinstance(child, Html):
        return child
    if isinstance(child, str):
        return escape(printable(child))
    return "" if child is None else join(*child)
