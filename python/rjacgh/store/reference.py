"""Saves and loads a reference, in the container of a fit but with a version of its own."""

import os

import numpy as np
import polars as pl

from rjacgh.prepare.reference import Expectation
from rjacgh.store import container, records, tables
from rjacgh.store.container import ensure

KIND = container.Kind(
    "reference.json",
    1,
    "is not a reference saved by rjacgh. Make one from the normals with `rjacgh reference`.",
)
_FIRST_COLUMNS = [("chrom", pl.String()), ("start", pl.Int64()), ("end", pl.Int64())]
_SAMPLE = {"sample": str, "sex": str, "noise": float, "altered": float, "left_out": str}
#: No log of a depth, and no component, is larger.
_LARGEST = 200


def save(reference: Expectation, path: str | os.PathLike[str], force: bool = False) -> None:
    """Write a reference atomically, over no file but a reference. Equal ones give equal bytes."""
    members = {KIND.header: {"version": KIND.version}, **tables.to_members(reference.table)}
    records.encode(reference, "reference", members[KIND.header], members)
    container.write(members, path, force, recognises)


def recognises(path: str | os.PathLike[str]) -> bool:
    with container.reading(path) as stream:
        return container.is_of(KIND, stream)


def load(path: str | os.PathLike[str]) -> Expectation:
    """Read a reference, and check all of it."""
    with container.reading(path) as stream:
        members = container.unpack(stream, KIND)
        fields = members[KIND.header]["reference"] | {"table": tables.from_members(members)}
        _check(reference := records.decode(Expectation, "reference", fields, members))
        return reference


def _check(reference: Expectation) -> None:
    table, types = reference.table, list(reference.table.schema.items())
    ensure(
        table.height
        and types[:3] == _FIRST_COLUMNS
        and all(kind == pl.Float64 for _, kind in types[3:])
        and not table["chrom"].has_nulls(),
        "its table has the wrong columns",
    )
    reads = reference.variance if reference.reads is None else reference.reads
    ensure(
        len(reference.mean)
        == len(reference.variance)
        == len(reads)
        == len(reference.erratic)
        == table.height
        and len(reference.components) % table.height == 0,
        "its arrays differ in length",
    )
    ensure(
        not (np.abs(reference.mean) > _LARGEST).any()
        and (np.abs(reference.components) <= _LARGEST).all()
        and ((reference.variance > 0) & (reference.variance <= _LARGEST)).all()
        and ((reference.erratic >= 0) & (reference.erratic <= _LARGEST)).all()
        and (reads >= 0).all(),
        "some number is out of range",
    )
    ensure(
        isinstance(reference.digest, str)
        and all(0.01 < share <= 1 for share in reference.members.values())
        and all(
            isinstance(row[name], kind | None)
            for row in reference.samples
            for name, kind in _SAMPLE.items()
        ),
        "its header is wrong",
    )
