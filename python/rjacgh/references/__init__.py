"""References: what normals, or the tumours of a cohort, share for technical reasons."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from rjacgh._util.fork import require_threads
from rjacgh.errors import InputError, counted
from rjacgh.prepare.expected import Sources
from rjacgh.prepare.reference import Expectation
from rjacgh.prepare.tracks import Tracks
from rjacgh.references import building, samples
from rjacgh.settings import Settings
from rjacgh.store import reference as file

__all__ = ["Reference", "build_reference"]

_SUMMARY = {
    "sample": pl.String, "sex": pl.String, "noise": pl.Float64, "altered": pl.Float64,
    "left_out": pl.String,
}  # fmt: skip


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Reference(Expectation):
    """What `build_reference` learned. Give it to `fit` or `fit_cohort` as ``reference``."""

    @property
    def n_components(self) -> int:
        """The number of patterns that vary among the samples."""
        return len(self.components) // len(self.mean)

    def summary(self) -> pl.DataFrame:
        """A row for each sample: ``sample sex noise altered left_out``.

        ``noise`` is its sd about what the others predict, ``altered`` the share of its bins in
        long events, and ``left_out`` the reason why the reference did not use it, if there is one.
        """
        return pl.DataFrame(self.samples, _SUMMARY)

    def bins(self) -> pl.DataFrame:
        """A row for each bin, with its expected ``log2`` and its ``sd``; null if it is masked."""
        sd = np.where(np.isnan(self.mean), np.nan, np.sqrt(self.variance + self.erratic))
        found = pl.DataFrame({"log2": self.mean, "sd": sd}, nan_to_null=True)
        return self.table.hstack(found.cast(pl.Float64))

    def save(self, path: str | os.PathLike[str], *, force: bool = False) -> None:
        """Write one file, which `rjacgh.load` opens. Its usual suffix is ``.rjref``.

        It replaces an earlier reference, and any other file only with ``force``.
        """
        file.save(self, path, force)

    def __repr__(self) -> str:
        used = sum(not row["left_out"] for row in self.samples)
        return (
            f"Reference({counted(used, 'sample')}, {counted(len(self.mean), 'bin')}, "
            f"{np.count_nonzero(np.isnan(self.mean)):,} masked, "
            f"{counted(self.n_components, 'component')}, digest {self.digest})"
        )


def build_reference(
    normals: Any,
    *,
    tracks: Any = None,
    build: str | None = None,
    sex_chromosomes: Any = None,
    read_options: Mapping[str, Any] | None = None,
) -> Reference:
    """Learn what samples on the same bins share for technical reasons.

    A sample that is unlike the others is left out, with a logged warning; see `Reference.summary`.

    Parameters
    ----------
    normals
        A long or wide frame, a file, a folder, or a list of those. They hold counts, depths, log2
        depths or log2 ratios, of one normal or more, or of a cohort of tumours.
    tracks
        As for `fit`. The reference keeps what they say of its bins.
    build, sex_chromosomes
        As in `Settings`.
    read_options
        For files: keywords of `read`.
    """
    require_threads()
    settings = Settings.of({"build": build, "sex_chromosomes": sex_chromosomes})
    opened = sources(None, tracks).tracks
    found = samples.gather(normals, read_options or {}, settings)
    if opened:
        found = found._replace(
            genome=found.genome._replace(table=opened.describe(found.genome.table))
        )
    return Reference(**vars(building.build(found)))


def load(path: str | os.PathLike[str]) -> Reference:
    return Reference(**vars(file.load(path)))


def sources(reference: Any, tracks: Any) -> Sources:
    """Open what the user gave as ``reference`` and ``tracks``."""
    if isinstance(reference, str | os.PathLike):
        reference = load(reference)
    elif not isinstance(reference, Reference | None):
        raise InputError(
            f"reference is a {type(reference).__name__}. Give what rjacgh.build_reference made of "
            "the normals, or its file."
        )
    is_none = tracks is None or (isinstance(tracks, list | tuple) and not tracks)
    return Sources(reference, None if is_none else Tracks(tracks))
