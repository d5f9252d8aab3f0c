"""The named values that come with a text: front matter, or the other fields of a JSON record."""

import datetime
import math
from collections.abc import Mapping

from hopcite.core.blocks import MetadataValue
from hopcite.ingest.readers.dates import DATE_FIELDS, parse_date


def metadata_of(fields: Mapping[str, object]) -> dict[str, MetadataValue]:
    """The scalar fields, and lists of scalars joined with commas."""
    metadata: dict[str, MetadataValue] = {}
    for name, value in fields.items():
        if isinstance(value, float) and not math.isfinite(value):
            continue
        if isinstance(value, MetadataValue):
            metadata[name] = value
        elif isinstance(value, list) and value and all(isinstance(v, MetadataValue) for v in value):
            metadata[name] = ", ".join(map(str, value))
    return metadata


def date_of(metadata: Mapping[str, MetadataValue]) -> datetime.date | None:
    lowered = {name.lower(): value for name, value in metadata.items()}
    return next((parse_date(str(lowered[name])) for name in DATE_FIELDS if name in lowered), None)
