"""A `Record` as members of a file: an array for each `stored` field; the rest in the header."""

import dataclasses
from collections.abc import Mapping
from typing import Any, TypeVar

_Record = TypeVar("_Record")
#: Fields that are saved in a way of their own.
_APART = ("table", "alleles", "solutions", "karyotypes")


def encode(record: Any, part: str, header: dict[str, Any], members: dict[str, Any]) -> None:
    """Add a record to the header and the members, under the name ``part``."""
    header[part] = {}
    for field in dataclasses.fields(record):
        value = getattr(record, field.name)
        if not field.metadata and field.name not in _APART:
            header[part][field.name] = value
        elif field.metadata and value is not None:
            members[f"{part}/{field.name}.npy"] = value


def decode(
    kind: type[_Record], part: str, fields: Mapping[str, Any], members: Mapping[str, Any]
) -> _Record:
    """The record with these plain ``fields``, and the arrays of ``part``."""
    arrays = {
        field.name: array.astype(field.metadata["dtype"], casting="safe", copy=False)
        for field in dataclasses.fields(kind)  # type: ignore[arg-type]
        if (array := members.get(f"{part}/{field.name}.npy")) is not None
    }
    return kind(**fields, **arrays)
