"""What differs among a patient's samples.

Samples that were fitted together took stretches from one another draw by draw, so draws of the same
number are compared.
"""

from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rjacgh import _core
from rjacgh._util.arrays import Floats, Indices, Ints, States
from rjacgh._util.frames import blanked, spread_over
from rjacgh.cohort.frequency import cover
from rjacgh.data.grid import Grid
from rjacgh.fitting.result import Fit
from rjacgh.patient.profile import nearest_probes
from rjacgh.posterior import NORMAL, call_names
from rjacgh.posterior.alleles import major_and_minor
from rjacgh.posterior.copies import chosen_solution, total_copies
from rjacgh.posterior.locate import locate

#: Where the samples only put one breakpoint at different probes, they must differ this surely.
_SURE = 0.9
_UNKNOWN = np.iinfo(np.uint16).max


class _Paths(NamedTuple):
    """What the extension reads of `Draws`."""

    run_offsets: NDArray[np.uint64]
    run_ends: Indices
    run_rows: Indices
    run_states: Indices


def _by_copies(fits: Sequence[Fit]) -> bool:
    return all(fit.interpretation.karyotypes for fit in fits)


def _labels_at(fit: Fit, probes: NDArray[np.integer], n_draws: int, copies: bool) -> States:
    """By draw and probe: the major and minor copies, or else the call."""
    draws, size = fit.draws, len(fit.signal.values)
    sizes = np.diff(draws.run_offsets).astype(np.int64)
    ends = np.repeat(np.arange(draws.n_draws) * size, sizes) + draws.run_ends
    runs = ends.searchsorted(np.arange(n_draws)[:, None] * size + probes, "right")
    return (fit.run_labels if copies else fit.run_calls.astype(np.uint16))[runs]


def differences(fits: Sequence[Fit], intervals: pl.DataFrame | None) -> list[pl.DataFrame]:
    """A table for each pair of one patient's samples; see `Cohort.differences`."""
    tables, found = [], {}
    for one, other in combinations(fits, 2):
        for fit in (one, other):
            if fit.sample not in found:
                found[fit.sample] = fit.regions(intervals)
        own, theirs = found[one.sample], found[other.sample]
        places = own[:, 1 : own.columns.index("n_probes")]
        share, chance = _differ(one, other, places)
        unknown = (own["evidence"] == "none") | (theirs["evidence"] == "none")
        unknown |= own["undetermined"] | theirs["undetermined"]
        shown = ("call", "major", "minor") if _by_copies([one, other]) else ("call",)
        columns = [
            *(pl.Series(name, [text] * own.height) for name, text in _names(one, other).items()),
            *places,
            *(blanked(column, unknown.to_numpy()) for column in (chance, share)),
            *(own[name] for name in shown),
            *(theirs[name].alias(f"other_{name}") for name in shown),
        ]
        tables.append(pl.DataFrame(columns))
    return tables


def _names(one: Fit, other: Fit) -> dict[str, str | None]:
    return {"patient": one.patient, "sample": one.sample, "other": other.sample}


def _differ(one: Fit, other: Fit, intervals: pl.DataFrame) -> list[pl.Series]:
    """The expected share of each interval's probes that differ, and the chance that most do."""
    located, size = locate(one, intervals), len(one.signal.values)
    there = nearest_probes(one.signal, other.signal)[0].clip(0, len(other.signal.values) - 1)
    # Between these borders, no draw of either sample has a breakpoint.
    stretch = np.unique(other.draws.run_ends).searchsorted(there, "right")
    ends = np.union1d(one.draws.run_ends, np.flatnonzero(np.diff(stretch)) + 1).astype(np.uint32)
    n_draws, copies = min(one.draws.n_draws, other.draws.n_draws), _by_copies([one, other])
    own = _labels_at(one, ends - 1, n_draws, copies)
    differ = (own != _labels_at(other, there[ends - 1], n_draws, copies)).astype(np.uint16)
    all_ends = np.tile(ends, n_draws)
    paths = _Paths(np.arange(n_draws + 1, dtype=np.uint64) * len(ends), *[all_ends] * 3)
    first, last = located.with_neighbours(one.signal.offsets)
    regions = (first, last, np.ones(len(first), np.uint16))
    found = _core.state_shares(paths, differ.ravel(), None, regions, np.arange(size + 1.0), 0.5)
    return spread_over([*map(pl.Series, ("fraction_differ", "p_differ"), found)], located.rows)


def events(fits: Sequence[Fit], patient: str) -> pl.DataFrame:
    """Of the samples of one patient that show a tumour; see `Cohort.events`."""
    grid, copies = Grid.of((fit.table, fit.settings.build) for fit in fits), _by_copies(fits)
    probes = np.full((len(fits), len(grid)), -1)
    labels = np.full(probes.shape, _UNKNOWN, np.uint16)
    for fit, own, row in zip(fits, probes, labels, strict=True):
        loci, covering = cover(grid, fit)
        own[loci] = covering
        row[loci] = (fit.likeliest_states[0] if copies else fit.marginals.call)[covering]
        row[(own >= 0) & fit.unknown_copies[own] & copies] = _UNKNOWN
    first, after = _stretches(grid, labels)
    probes, labels = probes[:, (first + after) // 2], labels[:, (first + after) // 2]
    known, p_differ = labels != _UNKNOWN, _disagreement(fits, probes, labels, copies)
    usual = _unaltered(fits[0], probes[0]) if copies else np.full(len(first), NORMAL)
    continued = np.zeros(labels.shape, np.bool_)
    joined = (labels[:, 1:] == labels[:, :-1]) & (first[1:] == after[:-1])
    joined &= ~np.isin(first[1:], grid.offsets)
    continued[:, 1:] |= joined
    continued[:, :-1] |= joined
    listed = known & (labels != usual) & ~(continued.all(axis=0) & (p_differ < _SURE))
    stretch, label = np.unique([np.nonzero(listed)[1], labels[listed]], axis=1)
    holds, n_known = labels[:, stretch] == label, known.sum(axis=0)[stretch]
    names, counts = np.array([fit.sample for fit in fits]), holds.sum(axis=0)
    status = np.where(counts == n_known, "shared", np.where(counts == 1, "private", "partial"))
    return grid.table(first[stretch], after[stretch]).select(
        pl.lit(patient, pl.String).alias("patient"),
        pl.all(),
        pl.Series("n_probes", (after - first)[stretch]),
        *_changes(label.astype(np.uint16), usual[stretch], copies),
        blanked(pl.Series("status", status, pl.String), n_known < 2),
        pl.Series("samples", [names[own].tolist() for own in holds.T], pl.List(pl.String)),
        blanked(pl.Series("p_differ", p_differ[stretch]), n_known < 2),
    )


def _stretches(grid: Grid, labels: States) -> tuple[Ints, Ints]:
    """The runs of loci along which no label changes. A gap in some samples only ends none."""
    anywhere = (labels != _UNKNOWN).any(axis=0)
    starts = np.zeros(len(grid), np.bool_)
    starts[1:] = anywhere[1:] != anywhere[:-1]
    starts[grid.offsets[:-1]] = True
    for row in labels:
        loci = np.flatnonzero(row != _UNKNOWN)
        starts[loci[1:][row[loci[1:]] != row[loci[:-1]]]] = True
    first = np.flatnonzero(starts)
    return first, np.append(first[1:], len(grid))


def _disagreement(fits: Sequence[Fit], probes: Ints, labels: States, copies: bool) -> Floats:
    """For each column of probes, the probability that the samples do not all have one label."""
    n_draws = min(fit.draws.n_draws for fit in fits)
    drawn = np.array(
        [
            _labels_at(fit, own.clip(0), n_draws, copies)
            for fit, own in zip(fits, probes, strict=True)
        ]
    )
    known = (labels != _UNKNOWN)[:, None]
    lowest = drawn.min(0, initial=_UNKNOWN, where=known)
    return np.asarray((lowest < drawn.max(0, initial=0, where=known)).mean(axis=0))


def _unaltered(fit: Fit, probes: Ints) -> States:
    """The copies in normal cells, or twice those if the genome has doubled."""
    found = chosen_solution(fit)
    assert found
    minor = fit.signal.normal_copies(2)[probes].astype(np.uint16) - 1
    return np.asarray((256 + minor) * (2 if found["doubled"] > 0.5 else 1))


def _changes(labels: States, usual: States, copies: bool) -> list[pl.Series]:
    if not copies:
        return [call_names(labels).alias("change")]
    major, minor = major_and_minor(labels)
    rise = major + minor - total_copies(usual)
    names = np.select([rise > 0, rise < 0, minor == 0], ["gain", "loss", "loh"], "imbalance")
    return [
        pl.Series("change", names, pl.String),
        pl.Series("major", major),
        pl.Series("minor", minor),
    ]
