"""Saves and loads a `Posterior`: one versioned, checksummed file, which holds data and no code.

Each field of the signal, its alleles, the draws and the interpretation is saved under its own name:
as an array if it is declared with `stored`, and otherwise in the header. Loading decides nothing
anew.
"""

import dataclasses
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from rjacgh.errors import InputError
from rjacgh.models import Draws
from rjacgh.posterior import Interpretation, Posterior
from rjacgh.posterior.lattice import Karyotypes, Solutions
from rjacgh.posterior.member import Member
from rjacgh.prepare import Signal
from rjacgh.prepare.alleles.record import Alleles
from rjacgh.settings import Settings
from rjacgh.store import container, records, tables, version1
from rjacgh.store.checks import check

SUFFIX = ".rjacgh"
_RECORDS: dict[str, Any] = {"signal": Signal, "draws": Draws, "interpretation": Interpretation}
#: The records that those may hold.
_INNER: dict[str, tuple[str, Any]] = {
    "alleles": ("signal", Alleles),
    "solutions": ("interpretation", Solutions),
    "karyotypes": ("interpretation", Karyotypes),
}


def save(fit: Posterior, path: str | os.PathLike[str], force: bool = False) -> None:
    """Write a fit atomically, over no file but a fit of its sample. Equal fits give equal bytes."""

    def is_own(old: Path) -> bool:
        try:
            return peek(old)[0] == fit.sample
        except InputError:
            return False

    container.write(_encode(fit), path, force, is_own)


def load(path: str | os.PathLike[str]) -> Posterior:
    """Read a fit of any version, and check all of it."""
    with container.reading(path) as stream:
        reader = version1 if version1.recognises(stream) else container
        return _decode(reader.unpack(stream))


def peek(path: Path) -> tuple[str, Settings]:
    """A fit's sample and settings, from its header alone."""
    with container.reading(path) as stream:
        header = (version1 if version1.recognises(stream) else container).read_header(stream)
        return str(header["sample"]), Settings.of(header["settings"])


def _encode(fit: Posterior) -> dict[str, Any]:
    header: dict[str, Any] = {
        "version": container.VERSION,
        "sample": fit.sample,
        "settings": dataclasses.asdict(fit.settings),
        "versions": fit.versions,
    }
    members = {container.HEADER: header, **tables.to_members(fit.table)}
    for part in _RECORDS:
        records.encode(getattr(fit, part), part, header, members)
    for part, (owner, _) in _INNER.items():
        if record := getattr(getattr(fit, owner), part):
            records.encode(record, part, header, members)
    if fit.member:
        records.encode(fit.member, "member", header, members)
        if fit.member.solutions:
            records.encode(fit.member.solutions, "fraction", header, members)
    return members


def _decode(members: Mapping[str, Any]) -> Posterior:
    header = members[container.HEADER]

    def record(part: str, kind: Any) -> Any:
        return records.decode(kind, part, header[part], members)

    header["signal"]["table"] = tables.from_members(members)
    for part, (owner, kind) in _INNER.items():
        header[owner][part] = record(part, kind) if part in header else None
    parts = {part: record(part, kind) for part, kind in _RECORDS.items()}
    if "member" in header:
        fraction = record("fraction", Solutions) if "fraction" in header else None
        parts["member"] = Member(**header["member"], solutions=fraction)
    settings = Settings.of(header["settings"])
    check(fit := Posterior(settings=settings, versions=header["versions"], **parts))
    return fit
