"""What must hold of a fit that comes from a file, so that no later question can crash on it."""

import dataclasses
from typing import Any

import numpy as np
import polars as pl

from rjacgh import _core
from rjacgh.data.columns import LABEL_ROLES
from rjacgh.data.probes import MAX_PROBES, chromosome_runs, distinct
from rjacgh.models import Draws, Model
from rjacgh.posterior import GAIN, Interpretation, Posterior
from rjacgh.posterior.lattice import Solutions
from rjacgh.prepare import Reason, Signal
from rjacgh.prepare.signal import chromosomes_of
from rjacgh.settings import MAX_CHAINS, SEXES
from rjacgh.store.container import ensure

_FIRST_COLUMNS = [
    ("sample", pl.String()),
    ("chrom", pl.String()),
    ("start", pl.Int64()),
    ("end", pl.Int64()),
    ("log2", pl.Float64()),
]
_TEXT_NOTES = ("sex_evidence", "x_status", "y_status", "covariates", "reference")
_NUMBER_NOTES = ("x_shift", "y_shift", "p_female", "covariate_sd")
_LEAST_DRAWS = 4
#: Squares and sums of smaller numbers stay finite.
_LARGEST = 1e100
_FINITE = float(np.finfo(np.float64).max)


def check(fit: Posterior) -> None:
    """Refuse a fit whose parts do not belong together."""
    _check_table(fit.table)
    _check_lattice(fit)
    _check_member(fit)
    _check_lengths(fit)
    _check_signal(fit.signal)
    _check_alleles(fit.signal)
    _check_notes(fit.notes)
    _check_states(fit.draws, fit.model)
    _check_ranges(fit.signal, fit.draws, fit.interpretation)
    _core.check_paths(fit.draws, fit.signal.offsets)
    ensure(all(isinstance(text, str) for text in fit.versions.values()), "its versions are wrong")


def _check_lengths(fit: Posterior) -> None:
    lengths = {
        "row": fit.table.height,
        "probe": np.count_nonzero(fit.signal.rows),
        "draw": fit.draws.n_draws,
        "state": fit.draws.state_offsets[-1],
        "run": fit.draws.run_offsets[-1],
        "part": len(fit.draws.state_offsets) - 1,
        "draws_row": len(fit.draws.row_levels),
    }
    records: list[Any] = [fit.signal, fit.draws, fit.interpretation]
    if alleles := fit.signal.alleles:
        records.append(alleles)
        lengths["site"] = len(alleles.probe)
    if solutions := fit.interpretation.solutions:
        records += [solutions, fit.interpretation.karyotypes]
        lengths["point"] = len(solutions.weight)
    for record in records:
        for field in dataclasses.fields(record):
            per, array = field.metadata.get("per"), getattr(record, field.name)
            if per and array is not None:
                ensure(len(array) == lengths[per], f"'{field.name}' has the wrong length")


def _check_notes(notes: dict[str, Any]) -> None:
    ensure(
        all(isinstance(notes.get(name), str | None) for name in _TEXT_NOTES)
        and all(type(notes.get(name, 0.0)) is float for name in _NUMBER_NOTES)
        and all(type(shift) is float for shift in notes.get("x_rivals", ()))
        and all(isinstance(shift, float | None) for shift in notes.get("y_rivals", ()))
        and notes.get("sex") in (*SEXES, None)
        and notes.get("reference_sex") in (*SEXES, "mixed", None)
        and notes.get("sex_chromosomes", "XY") in ("XY", "ZW")
        and ("x_shift" in notes) == (notes.get("x_status") in ("adjusted", "undetermined"))
        and (notes.get("sex_evidence") or not notes.keys() & {"x_status", "y_status"})
        and ("covariates" in notes) == ("covariate_sd" in notes),
        "its notes are wrong",
    )


def _check_table(table: pl.DataFrame) -> None:
    types = list(table.schema.items())
    ensure(
        types[:5] == _FIRST_COLUMNS
        and all(
            kind == (pl.String if name in LABEL_ROLES else pl.Float64) for name, kind in types[5:]
        ),
        "its table has the wrong columns",
    )
    ensure(
        0 < table.height <= MAX_PROBES
        and not (table["sample"].has_nulls() or table["chrom"].has_nulls())
        and len(distinct(table["sample"])) == 1,
        "its table is not that of one sample",
    )


def _check_signal(signal: Signal) -> None:
    chroms, offsets = chromosomes_of(signal.rows, *chromosome_runs(signal.table["chrom"]))
    ensure(
        signal.chroms == chroms
        and np.array_equal(signal.offsets, offsets)
        and [kind in ("X", "Y", "Z", "W", "") for kind in signal.kinds]
        == [True] * len(signal.chroms),
        "its chromosomes are not those of its table",
    )
    backward = signal.start[1:] < signal.start[:-1]
    backward[signal.offsets[1:-1] - 1] = False
    ensure(
        len(set(signal.chroms)) == len(signal.chroms)
        and not backward.any()
        and signal.start.min() >= 0
        and (signal.end >= signal.start).all(),
        "its probes are out of order",
    )


def _check_alleles(signal: Signal) -> None:
    counts = signal.notes.get("sites_set_aside", {})
    ensure(all(type(count) is int for count in counts.values()), "its notes are wrong")
    if (found := signal.alleles) is None:
        return
    germline = (found.homozygous, found.alt_probe, found.alt_pos, found.normal_share)
    amounts = (found.depth, found.normal_depth, found.n_snps, found.precision, found.other)
    ensure(
        (found.probe[1:] >= found.probe[:-1]).all()
        and found.probe[-1] < len(signal.values)
        and 0 <= found.share.min() <= found.share.max() <= (0.5 if found.folded else 1)
        and all(a is None or 0 < np.min(a) <= np.max(a) < np.inf for a in (*amounts, [found.bias]))
        and len({array is None for array in germline}) == 1
        and (found.normal_share is None or np.isfinite(found.normal_share).all())
        and (found.alt_probe is None or (found.alt_probe < len(signal.values)).all())
        and np.size(found.alt_probe) == np.size(found.alt_pos)  # type: ignore[arg-type]
        and type(found.folded) is type(found.genotyped) is bool
        and (found.contamination is None or 0 <= found.contamination <= 1)
        and isinstance(found.contamination_evidence, str | None)
        and found.platform in ("array", "sequencing", None),
        "its alleles are wrong",
    )


def _check_lattice(fit: Posterior) -> None:
    found, runs, draws = fit.interpretation.solutions, fit.interpretation.karyotypes, fit.draws
    ensure(
        len({array is None for array in (draws.run_means, draws.run_errors)}) == 1
        and (runs is not None) == (found is not None)
        and (found is not None or fit.settings.solution is None),
        "its interpretation is incomplete",
    )
    if found and runs:
        ensure(
            fit.signal.alleles is not None
            and draws.run_levels is not None
            and _are_sound(found, fit.settings.solution or 0)
            and 0 <= runs.fractions.min() <= runs.fractions.max() <= 1
            and runs.calls.max() <= GAIN,
            "its solutions are wrong",
        )


def _check_member(fit: Posterior) -> None:
    if (member := fit.member) is None:
        return
    ensure(
        fit.patient is not None
        and all(isinstance(name, str) for name in member.samples)
        and fit.sample in member.samples
        and member.lead in (None, *member.samples)
        and (member.lead is None) == (member.p_related is None)
        and all(0 <= p <= 1 for p in (member.p_related or 0, member.p_shown))
        and (member.solutions is None or _are_sound(member.solutions, 0)),
        "what it says of its patient is wrong",
    )


def _are_sound(found: Solutions, chosen: int) -> bool:
    shares = np.concatenate([found.purity, found.weight, [found.limit]])
    return bool(
        len({len(array) for array in vars(found).values() if isinstance(array, np.ndarray)}) == 1
        and 0 <= shares.min() <= shares.max() <= 1
        and np.isfinite(found.ploidy + found.baseline).all()
        and np.bincount(found.solution, found.weight, chosen + 1).all()
    )


def _check_states(draws: Draws, model: Model) -> None:
    parts, chains, names = len(model.parts), draws.n_chains, draws.scalar_names
    ensure(
        type(chains) is int
        and 1 <= chains <= MAX_CHAINS
        and draws.n_draws >= _LEAST_DRAWS * chains
        and draws.n_draws % chains == 0
        and draws.n_parts == parts
        and all(type(count) is int and 0 < count < 2**32 for count in draws.sweeps)
        and type(draws.converged) is bool
        and len(draws.state_offsets) == draws.n_draws * parts + 1,
        "its counts of chains and draws disagree",
    )
    k = draws.k.ravel()
    ensure(
        draws.state_offsets[0] == 0
        and k.min() >= 1
        and len(draws.transition) == (k**model.TRANSITION_POWER).sum()
        and all(isinstance(name, str) for name in names)
        and set(names) >= set(model.SCALARS)
        and len(draws.scalars) == len(k) * len(names),
        "its parameters differ in number",
    )


def _check_ranges(signal: Signal, draws: Draws, meaning: Interpretation) -> None:
    ranges: dict[str, tuple[Any, float, float]] = {
        "value": (np.abs(signal.values[~np.isnan(signal.values)]), 0, _FINITE),
        "weight": (1 if signal.weights is None else signal.weights, 0, _FINITE),
        "reason": (signal.reasons, 0, len(Reason) - 1),
        "level": (
            np.append(draws.row_levels, [meaning.baseline, meaning.diploid]),
            -_LARGEST,
            _LARGEST,
        ),
        "sd": (draws.sds, 1 / _LARGEST, _LARGEST),
        "share": (0 if draws.shares is None else draws.shares, 0, 0.5),
        "transition": (draws.transition, 0, _LARGEST),
        "parameter": (draws.scalars, -_FINITE, _FINITE),
        "threshold": (np.append(meaning.min_shift, _or_zero(draws.thresholds)), 0, _LARGEST),
        "wave": (_or_zero(draws.wave), -_LARGEST, _LARGEST),
        "run's mean": (_or_zero(draws.run_means), -_LARGEST, _LARGEST),
        "run's error": (_or_zero(draws.run_errors), 0, _LARGEST),
        "purity": (1 if meaning.purity is None else meaning.purity, 1 / _LARGEST, 1),
        "probability": (np.concatenate([draws.outliers, meaning.loss, meaning.gain]), 0, 1),
    }
    for name, (numbers, low, high) in ranges.items():
        ensure(low <= np.min(numbers) <= np.max(numbers) <= high, f"some {name} is out of range")


def _or_zero(numbers: Any) -> Any:
    return 0.0 if numbers is None else numbers.astype(np.float64)
