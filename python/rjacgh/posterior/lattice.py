"""Purity, ploidy and the copies of each allele: what Rust's lattice is given, and gives back."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rjacgh import _core
from rjacgh._util.arrays import Codes, Floats, Indices, Mask, Record, Singles, States, stored
from rjacgh.models import Draws, Model
from rjacgh.posterior.bases import bases_before
from rjacgh.prepare import Signal
from rjacgh.prepare.alleles.record import Alleles
from rjacgh.prepare.sex import p_sequencing

#: The points of every interval here: 90% lie between them.
INTERVAL = (0.05, 0.95)
_NEGLIGIBLE = 1e-9


class Expected(NamedTuple):
    """What is believed of a sample beforehand, as from the patient's other samples."""

    p_tumour: float = 0.5
    #: About a third of tumours have doubled their genome.
    p_doubled: float = 0.35
    #: The purity in the settings holds only with alleles, but this one holds without them too.
    purity: float | None = None


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Solutions(Record):
    """Weighted *points* of the posterior of purity and ploidy, each in one solution."""

    #: 0 and 2 if there is no tumour.
    purity: Floats = stored(np.float64, "point")
    ploidy: Floats = stored(np.float64, "point")
    #: The level of the normal copy number.
    baseline: Floats = stored(np.float64, "point")
    doubled: Mask = stored(np.bool_, "point")
    weight: Floats = stored(np.float64, "point")
    #: Solutions are numbered from 0, the likeliest.
    solution: Codes = stored(np.uint8, "point")
    #: If there seems to be no tumour, the purity under which one might have gone unseen.
    limit: float

    @classmethod
    def of(cls, groups: NDArray[np.integer], weight: Floats, **rest: Any) -> "Solutions":
        """From points in ``groups``, each of which becomes a solution unless it is negligible."""
        groups = np.unique(groups, return_inverse=True)[1]
        masses = np.bincount(groups, weight)
        kept = masses[groups] > _NEGLIGIBLE * masses.sum()
        return cls(
            solution=(-masses).argsort(kind="stable").argsort()[groups[kept]].astype(np.uint8),
            weight=weight[kept] / weight[kept].sum(),
            **{name: value[kept] if np.ndim(value) else value for name, value in rest.items()},
        )

    @cached_property
    def p_tumour(self) -> float:
        return min(float(self.weight @ (self.purity > 0)), 1.0)

    def number(self, solution: int | None) -> int:
        """That of the stated solution, or else of the likeliest tumour if any is probable."""
        suits = (self.means["purity"] > 0) == (self.p_tumour > 0.5)
        return int(suits.argmax()) if solution is None else solution

    def chosen(self, solution: int | None) -> dict[str, float]:
        """The `means` of the solution with that `number`."""
        number = self.number(solution)
        return {name: float(means[number]) for name, means in self.means.items()}

    @cached_property
    def means(self) -> dict[str, Floats]:
        """For each solution, its probability, and the mean of each other array."""
        total = np.bincount(self.solution, self.weight)
        names = ("purity", "ploidy", "baseline", "doubled")
        sums = {name: np.bincount(self.solution, self.weight * vars(self)[name]) for name in names}
        means = {name: np.divide(values, total) for name, values in sums.items()}
        return means | {"probability": total.astype(np.float64)}

    def weights(self, solution: int | None) -> Floats:
        """Those of the points, given a solution if there is one."""
        own = self.weight if solution is None else self.weight * (self.solution == solution)
        return np.asarray(own / own.sum())

    def interval(self, solution: int | None) -> tuple[float, float]:
        """That of purity. No tumour counts as 0 for the lower end, and as `limit` for the upper."""
        weights, ends = self.weights(solution), []
        unseen = np.where(self.purity > 0, self.purity, self.limit)
        for values, point in zip((self.purity, unseen), INTERVAL, strict=True):
            order = values.argsort()
            ends.append(float(values[order[weights[order].cumsum().searchsorted(point)]]))
        return ends[0], ends[1]

    def table(self, sample: str) -> pl.DataFrame:
        """See `Fit.solutions`."""
        means = self.means
        low, high = np.array([*map(self.interval, range(len(means["purity"])))]).T
        return pl.DataFrame(
            {
                "sample": [sample] * len(low),
                "solution": np.arange(len(low)),
                "purity": means["purity"],
                "ploidy": means["ploidy"],
                "doubled": means["doubled"] > 0.5,
                "probability": means["probability"].clip(0, 1),
                "purity_low": low,
                "purity_high": high,
                "baseline": means["baseline"],
            }
        )


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Karyotypes(Record):
    """The copies of every run of every draw."""

    #: The state of most tumour cells, their share, and the state of the others.
    states: States = stored(np.uint16, "run")
    fractions: Singles = stored(np.float32, "run")
    others: States = stored(np.uint16, "run")
    #: Whether the state is a loss, normal or a gain, against the copies in normal cells.
    calls: Codes = stored(np.uint8, "run")


class Problem(NamedTuple):
    """What the extension reads; see its `Known` and `Evidence`."""

    draws: Draws
    means: Singles
    errors: Singles
    offsets: Indices
    autosomal: Mask
    bases_before: Floats
    sites: Alleles | None
    single: Mask
    platform: str | None
    genotyped: bool
    binned: bool
    purity: float | None
    ploidy: float | None
    baseline: float | None
    solution: int | None
    seed: int
    p_tumour: float
    p_doubled: float


def applies(model: Model) -> bool:
    """Whether levels can be compared along the genome, and with those of a diploid."""
    return model.settings.normal_ploidy == 2 and not model.settings.relative


def fitted_alleles(model: Model, draws: Draws) -> Alleles | None:
    """The alleles, if copies are to rest on them."""
    found = model.signal.alleles
    usable = found and not found.contaminated and draws.run_means is not None and applies(model)
    return found if usable else None


def solve(
    model: Model,
    draws: Draws,
    expected: Expected = Expected(),  # noqa: B008
) -> tuple[Solutions, Karyotypes | None]:
    """There are karyotypes if there are `fitted_alleles`, and the chosen solution exists."""
    signal, settings, sites = model.signal, model.settings, fitted_alleles(model, draws)
    means, errors = _estimates(draws)
    problem = Problem(
        draws=draws,
        means=means,
        errors=errors,
        offsets=signal.offsets,
        autosomal=signal.autosomal,
        bases_before=bases_before(signal),
        sites=sites,
        single=signal.normal_copies(2) == 1,
        platform=_platform(signal),
        genotyped=sites is None or sites.genotyped,
        binned=sites is not None and sites.n_snps is not None,
        purity=settings.purity if sites else expected.purity,
        ploidy=settings.ploidy,
        baseline=settings.baseline,
        solution=settings.solution,
        seed=settings.seed,
        p_tumour=expected.p_tumour,
        p_doubled=expected.p_doubled,
    )
    points, runs = _core.solve_lattice(problem)
    return Solutions(**points), Karyotypes(**runs) if runs else None


def _estimates(draws: Draws) -> tuple[Singles, Singles]:
    """The level of each run and its standard error, from its state if the model gives none."""
    if draws.run_means is not None and draws.run_errors is not None:
        return draws.run_means, draws.run_errors
    sizes = np.diff(draws.run_ends.astype(np.int64), prepend=0)
    sizes = np.where(sizes > 0, sizes, draws.run_ends)
    errors = draws.sds[draws.run_states] * np.sqrt(draws.variance_inflation) / np.sqrt(sizes)
    return draws.row_levels[draws.run_rows].astype(np.float32), errors.astype(np.float32)


def _platform(signal: Signal) -> str | None:
    if signal.alleles and signal.alleles.platform:
        return signal.alleles.platform
    are_reads = "count" in signal.table or p_sequencing(signal.start, signal.end) > 0.5
    return "sequencing" if are_reads else None
