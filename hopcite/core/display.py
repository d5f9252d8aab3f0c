"""Lets results show themselves in a notebook. The one place where core reaches up to render."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pandas import DataFrame


class Displayable:
    def _repr_html_(self) -> str:
        from hopcite.render.html import to_html

        return to_html(self)

    def to_dataframe(self) -> "DataFrame":
        from hopcite.render.tables import to_dataframe

        return to_dataframe(self)
