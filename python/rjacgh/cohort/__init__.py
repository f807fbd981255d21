"""`Cohort`: many samples' fits, and the questions that can be asked of them together."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from os import PathLike
from pathlib import Path
from types import MappingProxyType
from typing import Any

import polars as pl

from rjacgh.columns import listed
from rjacgh.errors import InputError
from rjacgh.result import Fit

__all__ = ["Cohort"]


class Cohort(Mapping[str, Fit]):
    """A read-only mapping from sample names to fits, as `fit_cohort` and `load` return it.

    The samples may differ in probes, in the spelling of chromosomes and in model, but must share
    a genome build. Every method takes the fits one at a time, so they need not fit in memory.

    Parameters
    ----------
    fits
        A mapping from names to fits, which may load them on demand, or a list of fits.
    failed
        The samples that could not be fitted, each with the reason.
    """

    def __init__(
        self, fits: Mapping[str, Fit] | Iterable[Fit], failed: Mapping[str, str] | None = None
    ) -> None:
        self._fits = fits if isinstance(fits, Mapping) else _by_name(fits)
        self._failed = dict(failed or {})

    @property
    def failed(self) -> Mapping[str, str]:
        """The samples that could not be fitted, each with the reason."""
        return MappingProxyType(self._failed)

    def __getitem__(self, name: str) -> Fit:
        if name not in self:
            why = f"failed: {self._failed[name]}" if name in self._failed else "is not here"
            raise KeyError(f"Sample {name!r} {why}. The cohort has {listed(list(self))}.")
        return self._fits[name]

    def __contains__(self, name: object) -> bool:
        return name in self._fits

    def __iter__(self) -> Iterator[str]:
        return iter(self._fits)

    def __len__(self) -> int:
        return len(self._fits)

    def __repr__(self) -> str:
        from rjacgh import display

        return display.describe_cohort(self)

    def _repr_html_(self) -> str:
        from rjacgh import display

        return display.cohort_html(self)

    def summary(self) -> pl.DataFrame:
        """`Fit.summary` of each sample, a row each."""
        return pl.DataFrame([fit.summary() for fit in self.values()], infer_schema_length=None)

    def probes(self) -> pl.DataFrame:
        """`Fit.probes` of all samples, in one table."""
        return self._stacked(Fit.probes)

    def segments(self) -> pl.DataFrame:
        """`Fit.segments` of all samples, in one table."""
        return self._stacked(Fit.segments)

    def regions(self, intervals: Any, **options: Any) -> pl.DataFrame:
        """`Fit.regions` of all samples, in one table."""
        from rjacgh.readers.intervals import read_intervals

        intervals = read_intervals(intervals)
        return self._stacked(lambda fit: fit.regions(intervals, **options))

    def relabel(self, **options: Any) -> "Cohort":
        """The same draws under another rule for calls; see `Fit.relabel`."""
        relabelled = Cohort(_View(self, self, options), self._failed)
        next(iter(relabelled.values()), None)  # A bad option fails now, not at first use.
        return relabelled

    def select(self, samples: Iterable[str]) -> "Cohort":
        """Some of the samples, in the order given."""
        names = [samples] if isinstance(samples, str) else list(samples)
        if unknown := [name for name in names if name not in self]:
            raise InputError(f"The cohort has no {listed(unknown)}. It has {listed(list(self))}.")
        return Cohort(_View(self, names, {}))

    def write(
        self, path: str | PathLike[str], *, format: str | None = None, **options: Any
    ) -> list[Path]:
        """Export for another program, in the format that ``format`` or the extension names."""
        from rjacgh.writers import write

        return write(self.values(), path, format=format, **options)

    def _stacked(self, table: Callable[[Fit], pl.DataFrame]) -> pl.DataFrame:
        if not self:
            raise InputError("The cohort has no fits.")
        return pl.concat([table(fit) for fit in self.values()], how="diagonal_relaxed")


class _View(Mapping[str, Fit]):
    """Some of a cohort's fits, relabelled as they are asked for."""

    def __init__(self, source: Cohort, names: Iterable[str], options: dict[str, Any]) -> None:
        self._source, self._names, self._options = source, dict.fromkeys(names), options

    def __getitem__(self, name: str) -> Fit:
        fit = self._source[name]
        return fit.relabel(**self._options) if self._options else fit

    def __contains__(self, name: object) -> bool:
        return name in self._names

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)


def _by_name(fits: Iterable[Fit]) -> dict[str, Fit]:
    named: dict[str, Fit] = {}
    for fit in fits:
        if fit.sample in named:
            raise InputError(
                f"Two fits are named {fit.sample!r}. Name each with rjacgh.fit(..., sample=)."
            )
        named[fit.sample] = fit
    return named
