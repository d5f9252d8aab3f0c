"""Scopes as SQL conditions."""

import json
import os
from collections.abc import Sequence
from typing import Any

from hopcite.core.records import Scope, metadata_tag
from hopcite.store.embedded.database import IN_LIST

Sql = tuple[str, list[Any]]


def under(places: Sequence[str], table: str, column: str) -> Sql:
    """Selects `column` of the rows whose path is one of `places` or lies under one."""
    folder = "rtrim(place.value, ?)"
    sql = (
        f"SELECT {column} FROM {table} WHERE path {IN_LIST} UNION ALL "
        f"SELECT held.{column} FROM json_each(?) AS place CROSS JOIN {table} AS held "
        f"ON held.path > {folder} || ? AND held.path < {folder} || ?"
    )
    listed = json.dumps(list(places))
    return sql, [listed, listed, os.sep, os.sep, os.sep, chr(ord(os.sep) + 1)]


def in_scope(scope: Scope) -> Sql:
    """A condition on `documents`."""
    conditions: list[str] = ["1"]
    values: list[Any] = []
    if scope.within is not None:
        sql, values = under(scope.within, "documents", "first_row")
        by_key = f"SELECT first_row FROM documents WHERE key {IN_LIST}"
        conditions.append(f"first_row IN ({sql} UNION ALL {by_key})")
        values.append(json.dumps(scope.within))
    if scope.without:
        conditions.append(f"key NOT {IN_LIST}")
        values.append(json.dumps(scope.without))
    for bound, comparison in ((scope.after, ">="), (scope.before, "<=")):
        if bound:
            conditions.append(f"date {comparison} ?")
            values.append(bound.isoformat())
    for name, value in scope.metadata:
        conditions.append("first_row IN (SELECT first_row FROM tags WHERE tag = ?)")
        values.append(metadata_tag(name, value))
    return " AND ".join(conditions), values
