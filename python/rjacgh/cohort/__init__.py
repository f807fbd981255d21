"""`Cohort`: many samples' fits, and the questions that can be asked of them together."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cached_property
from os import PathLike
from pathlib import Path
from types import MappingProxyType
from typing import Any

import polars as pl

from rjacgh._util.checks import choice, real, seed_of, whole
from rjacgh._util.fork import require_threads
from rjacgh.cohort import changes, matrix, prec, recurrent, subgroups
from rjacgh.cohort.frequency import ALTERATIONS, frequency
from rjacgh.cohort.subgroups import Subgroups
from rjacgh.data.genes import named_genes
from rjacgh.data.genome import sex_chromosomes
from rjacgh.data.grid import Grid
from rjacgh.data.intervals import band_names
from rjacgh.errors import InputError, counted, listed
from rjacgh.fitting.result import Fit
from rjacgh.posterior.findings import Described, Finding, failures
from rjacgh.readers.intervals import read_cytobands, read_intervals
from rjacgh.writers import write
from rjacgh.writers.common import of_one_build

__all__ = ["Cohort", "Subgroups"]

#: About 6 Mb each in a human genome, which shows the arm-sized events that define subgroups.
_BINS = 500
#: Tests take finer bins, since a wide bin dilutes a narrow amplicon.
_FINE_BINS = 5000


class Cohort(Described, Mapping[str, Fit]):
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
        self._names = dict.fromkeys(self._fits)
        #: The options with which each fit is relabelled, as it is asked for.
        self._calling: dict[str, Any] = {}

    @property
    def failed(self) -> Mapping[str, str]:
        """The samples that could not be fitted, each with the reason."""
        return MappingProxyType(self._failed)

    def __getitem__(self, name: str) -> Fit:
        if name not in self:
            why = f"failed: {self._failed[name]}" if name in self._failed else "is not here"
            raise KeyError(f"Sample {name!r} {why}. The cohort has {listed(list(self))}.")
        return self._fits[name].relabel(**self._calling) if self._calling else self._fits[name]

    def __contains__(self, name: object) -> bool:
        return name in self._names

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)

    def _findings(self) -> tuple[str, list[Finding]]:
        """Loads no fit, so it is instant for a cohort of any size."""
        lines = [Finding("Samples", listed(list(self)))] if len(self) else []
        return f"Cohort of {counted(len(self), 'sample')}", lines + failures(self.failed)

    def summary(self) -> pl.DataFrame:
        """`Fit.summary` of each sample, a row each."""
        return pl.DataFrame([fit.summary() for fit in self.values()], infer_schema_length=None)

    def probes(self) -> pl.DataFrame:
        """`Fit.probes` of all samples, in one table."""
        return self._stacked(Fit.probes)

    def segments(self) -> pl.DataFrame:
        """`Fit.segments` of all samples, in one table."""
        return self._stacked(Fit.segments)

    def solutions(self) -> pl.DataFrame:
        """`Fit.solutions` of every sample."""
        return self._stacked(Fit.solutions)

    def regions(self, intervals: Any = None, **options: Any) -> pl.DataFrame:
        """`Fit.regions` of all samples, in one table."""
        intervals = None if intervals is None else read_intervals(intervals)
        return self._stacked(lambda fit: fit.regions(intervals, **options))

    @cached_property
    def patients(self) -> dict[str, list[str]]:
        """The samples of each patient, in the cohort's order."""
        found: dict[str, list[str]] = {}
        for name, fit in self.items():
            if fit.patient is not None:
                found.setdefault(fit.patient, []).append(name)
        return found

    def differences(self, intervals: Any = None) -> pl.DataFrame:
        """A row per gene or interval, and pair of a patient's samples: ``sample`` and ``other``.

        ``p_differ`` is the probability that they differ in more than half of its probes: in their
        major and minor copies if both have alleles, and otherwise in their calls. A sample without
        a tumour counts as normal. ``intervals`` are as in `Fit.regions`; `select` picks samples.
        """
        intervals = self.named_genes if intervals is None else read_intervals(intervals)
        tables = [t for _, fits in self._series() for t in changes.differences(fits, intervals)]
        return pl.concat(tables, how="diagonal_relaxed")

    def events(self) -> pl.DataFrame:
        """A row per altered stretch of each patient's tumour, with the ``samples`` that have it.

        Its ``status`` is "shared" by all samples that show the tumour, "private" to one, or
        "partial". ``p_differ`` is the probability that they do not all agree in its middle. With
        alleles, the ``change`` is from 1+1, or from 2+2 in a doubled genome.
        """
        tables = []
        for name, fits in self._series():
            own = (
                sorted((fit for fit in fits if "other_person" not in fit.flags), key=_rank) or fits
            )
            shown = [fit for fit in own if not fit.member or fit.member.p_shown > 0.5]
            tables.append(changes.events(shown or own[:1], name))
        return pl.concat(tables, how="diagonal_relaxed")

    def relabel(self, **options: Any) -> "Cohort":
        """The same draws under another rule for calls; see `Fit.relabel`."""
        relabelled = Cohort(self, self._failed)
        relabelled._calling = options
        next(iter(relabelled.values()), None)  # A bad option fails now, not at first use.
        return relabelled

    def select(self, samples: Iterable[str]) -> "Cohort":
        """Some of the samples, in the order given."""
        names = [samples] if isinstance(samples, str) else list(samples)
        if unknown := [name for name in names if name not in self]:
            raise InputError(f"The cohort has no {listed(unknown)}. It has {listed(list(self))}.")
        chosen = Cohort(self)
        chosen._names = dict.fromkeys(names)
        return chosen

    def write(
        self, path: str | PathLike[str], *, format: str | None = None, **options: Any
    ) -> list[Path]:
        """Export for another program, in the format that ``format`` or the extension names."""
        return write(self.values(), path, format=format, **options)

    def frequency(self) -> pl.DataFrame:
        """``chrom start end n_samples loss gain``: how often each probe is lost and gained.

        The frequencies are mean probabilities over the ``n_samples`` that have evidence there.
        Where samples differ in their probes, each answers from its nearest one. A patient
        counts once, by its clearest sample.
        """
        return frequency(self._grid, self._once().values())

    def prec_a(
        self, alteration: str, *, p: float = 0.5, weights: prec.Weights = None
    ) -> pl.DataFrame:
        """pREC-A: regions whose probability of being altered throughout averages at least ``p``.

        ``alteration`` is "gain" or "loss". ``weights`` has a number per sample, in order or by
        name. As in R, each chromosome is scanned from the left, and regions do not overlap.
        """
        alteration, p = choice("alteration", alteration, ALTERATIONS), real("p", p, 1e-6, 1)
        loci = self._grid
        return prec.prec_a(loci, self.values(), alteration, p, prec.shares_of(weights, list(self)))

    def prec_s(self, alteration: str, *, p: float = 0.5, min_samples: int = 2) -> pl.DataFrame:
        """pREC-S: regions that at least ``min_samples`` each have with probability ``p`` or more.

        Widening a region by a probe would lose one of its ``samples``. Regions may overlap.
        """
        alteration, p = choice("alteration", alteration, ALTERATIONS), real("p", p, 1e-6, 1)
        min_samples = whole("min_samples", min_samples, 1, 10**9)
        return prec.prec_s(self._grid, self, alteration, p, min_samples)

    def recurrent(
        self,
        *,
        q: float = 0.05,
        genes: Any = None,
        cytobands: Any = None,
        focal: float | None = None,
        shifts: int = 1000,
        seed: int = 1,
    ) -> pl.DataFrame:
        """Minimal common regions that are gained or lost more than chance allows.

        A patient counts once, by its clearest sample.

        Parameters
        ----------
        q
            The largest q-value to report; 1 lists every peak.
        genes
            An annotation file or frame, whose genes are listed for each region. By default, those
            that the inputs name, if any.
        cytobands
            UCSC's cytoBand file or a frame like it, to name each region's bands.
        focal
            The most bases in a focal event; by default, a quarter of a typical chromosome.
        shifts, seed
            The null turns each sample round the genome at random, this many times.

        Returns
        -------
        polars.DataFrame
            ``chrom start end alteration frequency q_value``; ``kind``, "focal" or "broad"; the
            ``score`` and position of the ``peak``; its extent at half height; and its samples.
        """
        bands = None if cytobands is None else read_cytobands(cytobands)
        genes = self.named_genes if genes is None else genes
        found = recurrent.recurrent(
            q=real("q", q, 0, 1),
            genes=None if genes is None else matrix.keyed(genes),
            focal=None if focal is None else real("focal", focal, 1, 1e15),
            shifts=whole("shifts", shifts, 100, 10**7),
            seed=seed_of(seed),
            grid=self._grid,
            fits=self._once(),
        )
        return found if bands is None else found.with_columns(band_names(found, bands))

    def bins(self, n: int = _BINS) -> pl.DataFrame:
        """About ``n`` windows with equally many probes. They do not depend on any log2 ratio."""
        return self._grid.bins(whole("n", n, 1, 10**9))

    def matrix(self, regions: Any = None, *, value: str = "shift") -> pl.DataFrame:
        """A row per sample: its name, then a column per region (by default, `bins`).

        ``value`` is averaged over each region's probes and over the draws: "shift" (log2 from the
        baseline), "p_gain", "p_loss", or "call" (their difference). Null means no evidence.
        """
        return matrix.matrix(self, self._regions(regions), value)

    def subgroups(self, k: int | None = None, *, regions: Any = None, draws: int = 50) -> Subgroups:
        """Cluster the samples by their calls in ``regions``; by default, the autosomal `bins`.

        Without ``k``, the number of subgroups from 2 to 8 with the best silhouette is taken.
        ``stability`` is the share of ``draws`` that, clustered alone, leave a sample in its
        subgroup. It reflects doubt about the calls, not about whether subgroups exist.
        """
        chosen = self._regions(regions)
        if regions is None:
            first = next(iter(self.values()))
            human, stated = "X" in first.signal.kinds, first.settings.sex_chromosomes
            sex = list(sex_chromosomes(chosen["key"].unique(), human, stated))
            autosomal = chosen.filter(~pl.col("key").is_in(sex))
            chosen = chosen if autosomal.is_empty() else autosomal
        return subgroups.subgroups(self, chosen, k, whole("draws", draws, 1, 10_000))

    def associate(
        self,
        phenotypes: Any,
        column: str | None = None,
        *,
        regions: Any = None,
        value: str = "shift",
        groups: bool = False,
        seed: int = 1,
    ) -> pl.DataFrame:
        """Test each region (by default, 5,000 `bins`) against a phenotype, by permutation.

        A patient counts once, by its clearest sample that has a value.

        Parameters
        ----------
        phenotypes, column
            A file or frame with the samples' or patients' names and this column, or a mapping from
            name to value. Samples on only one side are left out, and named in a warning.
        value
            What is tested; see `matrix`.
        groups
            Take numbers as codes of groups. Text, or just two values, always are.

        Returns
        -------
        polars.DataFrame
            A row per region. ``effect`` is the mean of ``value`` in ``group`` less that in the
            other samples, or its slope on a number. The ``correlation`` has a 95% interval that
            includes the uncertainty of the calls. ``q_value`` is Benjamini and Hochberg's.
        """
        from rjacgh.cohort.association import associate

        chosen, seed = self._regions(regions, _FINE_BINS), seed_of(seed)
        return associate(
            self,
            self._survey[1],
            phenotypes,
            column,
            regions=chosen,
            value=value,
            groups=groups,
            seed=seed,
        )

    def cis(
        self, expression: Any, genes: Any = None, *, value: str = "shift", seed: int = 1
    ) -> pl.DataFrame:
        """Test each gene's copy number against its own expression, as `associate` does.

        ``expression`` is a file or frame with a row per gene and a column per sample, or the other
        way round. Only its ranks count. ``genes`` gives positions, if it has none of its own.
        """
        from rjacgh.cohort.association import cis

        require_threads()
        return cis(self, expression, genes, value=value, seed=seed_of(seed))

    def trans(
        self, expression: Any, regions: Any, *, value: str = "shift", seed: int = 1
    ) -> pl.DataFrame:
        """Test the copy number of each region against the expression of every gene; see `cis`."""
        from rjacgh.cohort.association import trans

        return trans(self, expression, self._regions(regions), value=value, seed=seed_of(seed))

    @cached_property
    def named_genes(self) -> pl.DataFrame | None:
        """``name chrom start end`` of the genes that the inputs name; None if they name none."""
        return named_genes(fit.table for fit in self.values())

    @property
    def _grid(self) -> Grid:
        require_threads()
        return self._survey[0]

    @cached_property
    def _survey(self) -> tuple[Grid, dict[str, list[str]]]:
        """From one pass over the fits: the grid, and each patient's samples, the clearest first."""
        ranks: dict[str, dict[str, int]] = {}

        def noted(name: str, fit: Fit) -> tuple[pl.DataFrame, str | None]:
            if fit.patient is not None and not (fit.member and fit.member.other_person):
                ranks.setdefault(fit.patient, {})[name] = _rank(fit)
            return fit.table, fit.settings.build

        grid = Grid.of(map(noted, self, of_one_build(self.values())))
        return grid, {patient: sorted(own, key=own.__getitem__) for patient, own in ranks.items()}

    def _once(self) -> "Cohort":
        """With one sample for each patient."""
        repeats = {name for samples in self._survey[1].values() for name in samples[1:]}
        return self.select(name for name in self if name not in repeats) if repeats else self

    def _series(self) -> Iterator[tuple[str, list[Fit]]]:
        """The fits of each patient that has several."""
        require_threads()
        if not (several := {name: own for name, own in self.patients.items() if len(own) > 1}):
            raise InputError(
                "No patient has two samples here. Fit them with a column 'patient', or with "
                "fit_patient (--patient)."
            )
        for name, samples in several.items():
            yield name, list(of_one_build(self[sample] for sample in samples))

    def _regions(self, regions: Any, bins: int = _BINS) -> pl.DataFrame:
        return matrix.keyed(self.bins(bins) if regions is None else regions)

    def _stacked(self, table: Callable[[Fit], pl.DataFrame]) -> pl.DataFrame:
        require_threads()
        if not self:
            raise InputError("The cohort has no fits.")
        return pl.concat([*map(table, of_one_build(self.values()))], how="diagonal_relaxed")


def _rank(fit: Fit) -> int:
    return fit.member.samples.index(fit.sample) if fit.member else 0


def _by_name(fits: Iterable[Fit]) -> dict[str, Fit]:
    named: dict[str, Fit] = {}
    for fit in fits:
        if fit.sample in named:
            raise InputError(
                f"Two fits are named {fit.sample!r}. Name each with rjacgh.fit(..., sample=)."
            )
        named[fit.sample] = fit
    return named
