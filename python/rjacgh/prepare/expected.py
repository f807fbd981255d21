"""Expected depth, from a normal, a reference or tracks: gives each bin a ratio and a precision.

docs/references.md describes the steps.
"""

from typing import Any, NamedTuple

import numpy as np
import polars as pl

from rjacgh import _core
from rjacgh._util.arrays import Codes, Floats, Ints, Mask, Singles, or_all, run_numbers
from rjacgh._util.frames import take, with_columns
from rjacgh.data import depths
from rjacgh.data.depths import NORMAL
from rjacgh.data.probes import EMPTY_BIN, NOT_RATIOS, chromosome_runs, log2_of, widths_of
from rjacgh.errors import InputError
from rjacgh.prepare import counts, covariates, differences, noise
from rjacgh.prepare.bins import LEAST_READS, Bins, Pools, centre_kinds, kinds_of
from rjacgh.prepare.chromosomes import Genome
from rjacgh.prepare.empty import uncovered
from rjacgh.prepare.mask import Reason, require_usable
from rjacgh.prepare.reference import Expectation, fingerprint, rows_in
from rjacgh.prepare.sex_model import Copies
from rjacgh.prepare.tracks import Tracks
from rjacgh.settings import Settings

#: Where most reads cannot be placed, their number says little of the bin's own copies.
_LEAST_MAPPABLE = 0.5
#: The prior sd of a loading, in those of the reference's own samples.
_LOADING_SD = 3.0
#: Ratios are this many times rougher after the depths of a reference are taken from them.
_ROUGHER = 2


class Sources(NamedTuple):
    """What a run is given besides its samples. A normal's counts come with the sample's."""

    reference: Expectation | None = None
    tracks: Tracks | None = None


NO_SOURCES = Sources()


class Expected(NamedTuple):
    """For each row. `depth` is relative, in the unit of the sample; NaN where nothing is known."""

    depth: Floats
    #: The reads that it rests on; None if it is itself a count, in the sample's unit.
    reads: Floats | float | None = np.inf
    variance: Floats | None = None
    erratic: Floats | None = None
    components: Singles | None = None
    copies: Copies | None = None


class Divided(NamedTuple):
    #: With ``log2`` and ``weight``.
    table: pl.DataFrame
    values: Floats
    reasons: Codes
    notes: dict[str, Any]
    #: The copies of X and Y that the values are ratios to, if they are known.
    copies: Copies | None
    #: For each row, the one that has the value of its pool.
    carriers: Ints


def divide(genome: Genome, reasons: Codes, settings: Settings, sources: Sources) -> Divided:
    """The ratios of a sample of counts, or of any sample that has a reference."""
    table, offsets = genome.table, genome.runs[0]
    is_counts = "log2" not in table
    given = counts.checked(table, "count") if is_counts else table["log2"].to_numpy()
    table, expected = _expected(table, given, sources)
    reasons = np.where(np.isnan(expected.depth) & (reasons == 0), Reason.UNRELIABLE, reasons)
    usable, kinds = reasons == 0, kinds_of(table)
    require_usable(usable, table)
    chromosome = run_numbers(offsets)
    if is_counts:
        table, pools, due, values = _of_counts(table, expected, reasons, chromosome, kinds)
    else:
        due = expected.depth
        pools = Pools(np.full(len(due), np.inf), usable, chromosome, kinds)
        values = pools.sum(given - np.log2(due))
        _check_follows(table, given[usable], values, sources)

    require_usable(reasons == 0, table)
    due = due.clip(1e-9)
    bins = Bins.of(table, chromosome, kinds, pools, due, settings.covariates)
    components = np.zeros((0, table.height)) if expected.components is None else expected.components
    pooled = np.array([pools.mean(row, due) for row in components], np.float32)
    known = None if expected.variance is None else pools.mean(expected.variance, due)
    own = [] if known is None else [np.log2(pools.mean(expected.depth, due))]
    design = bins.splines(*own)
    centre_kinds(values, bins.kinds)
    bias, variance = _bias_and_variance(
        values, bins, design, pooled.reshape(-1, len(values)), known, pools.sum(due).clip(1e-3),
        ~genome.on_y[pools.rows],
    )  # fmt: skip
    values -= bias
    if sources.reference and (share := sources.reference.members.get(fingerprint(given))):
        # The reference has learned a part of this sample's noise and waves, though not its events.
        # They are put back, or what is left of them would look like events in a quiet sample.
        variance /= share**2
        events = _step_function(values, variance, bins)
        values = events + (values - events) / share
    if expected.erratic is not None:
        variance += pools.mean(expected.erratic, due)
    autosomal = genome.autosomal[pools.rows] & ~np.isnan(values)
    values -= np.nanmedian(values[or_all(autosomal)])
    adjusted, weight = np.full((2, table.height), np.nan)
    adjusted[pools.rows], weight[pools.rows] = values, np.median(variance) / variance
    if "weight" in table:
        weight *= table["weight"].fill_null(1).to_numpy()
    table = with_columns(table, pl.Series("weight", weight, nan_to_null=True))
    notes = covariates.notes(list(bins.covariates), bias) if bins.covariates else {}
    if sources.reference:
        notes["reference"] = sources.reference.digest
    carriers = np.arange(table.height)
    carriers[pools.members] = pools.rows[pools.numbers]
    return Divided(table, adjusted, reasons.astype(np.uint8), notes, expected.copies, carriers)


def _expected(
    table: pl.DataFrame, given: Floats, sources: Sources
) -> tuple[pl.DataFrame, Expected]:
    """From the best source there is. A reference also describes the bins."""
    if reference := sources.reference:
        rows = rows_in(reference.table, table)
        described = take(reference.table, rows).get_columns()[3:]
        return with_columns(table, *described), Expected(
            2.0 ** reference.mean[rows].astype(float),
            np.inf if reference.reads is None else reference.reads[rows].astype(float),
            reference.variance[rows].astype(float),
            reference.erratic[rows].astype(float),
            reference.components.reshape(-1, len(reference.mean))[:, rows],
            Copies(2, 1) if reference.is_depth else None,
        )
    if NORMAL in table:
        normal = counts.checked(table, NORMAL)
        is_gap = (normal == 0) & (np.median(np.nan_to_num(normal)) >= LEAST_READS)
        return table, Expected(np.where(is_gap, np.nan, normal), None)
    widths = widths_of(table)
    spacing = np.median(np.diff(table["start"].to_numpy())) if table.height > 1 else 0
    # GC says little of how well a target is captured, so it serves unasked only for a whole genome.
    if not (sources.tracks or ("gc" in table and 2 * np.median(widths) >= spacing)):
        raise InputError(f"Sample {table['sample'][0]!r} has counts or depths. {NOT_RATIOS}")
    depth = widths.astype(float) if depths.is_whole(given) else np.ones(len(widths))
    if "gc" in table:
        depth[~(depths.as_shares(table["gc"].to_numpy()) > 0)] = np.nan
    if "map" in table:
        mappable = depths.as_shares(table["map"].to_numpy())
        depth *= np.where(mappable >= _LEAST_MAPPABLE, mappable, np.nan)
    return table, Expected(depth, copies=Copies(2, 2))


def _of_counts(
    table: pl.DataFrame, expected: Expected, reasons: Codes, chromosome: Ints, kinds: list[Mask]
) -> tuple[pl.DataFrame, Pools, Floats, Floats]:
    """The table with ``log2``, its pools, each row's expected reads, and each pool's ratio.

    Adds to ``reasons`` the rows that are pooled, or whose pool says nothing.
    """
    given, usable = table["count"].to_numpy(), reasons == 0
    unit = counts.reads_per_unit(given, widths_of(table))
    reads = np.where(usable, given * unit, np.nan)
    require_usable(reads > 0, table)
    due = counts.scaled_to(reads, expected.depth * unit, kinds)
    factor = counts.understatement(reads, due)
    reads, due = reads * factor, due * factor
    basis = expected.depth * unit * factor if expected.reads is None else expected.reads
    fewest = np.fmin(due, basis)
    pools = Pools(fewest, usable, chromosome, kinds)
    seen = pools.sum(reads)
    values = counts.log2_of_reads(seen) - np.log2(pools.sum(due).clip(1e-3))
    if expected.reads is None:  # The normal's count needs the same half of a read.
        values -= np.log2(1 + 0.5 / pools.sum(np.asarray(basis)).clip(1))
    values[pools.sum(fewest) < 1] = np.nan
    reasons[usable] = Reason.POOLED
    reasons[pools.rows] = np.where(np.isnan(values), Reason.UNRELIABLE, Reason.NONE)

    judged = np.full(table.height, np.nan)
    judged[pools.rows] = np.where((seen == 0) & ~np.isnan(values), EMPTY_BIN, values)
    if (dropped := uncovered(judged, table, chromosome_runs(table["chrom"])[0])) is not None:
        reasons[dropped], values[dropped[pools.rows]] = Reason.UNCOVERED, np.nan
    log2 = pl.Series("log2", log2_of(reads / np.where(due > 0, due, np.nan)), nan_to_null=True)
    columns = table.get_columns()
    return pl.DataFrame([*columns[:4], log2, *columns[4:]]), pools, due, values


def _check_follows(table: pl.DataFrame, given: Floats, ratios: Floats, sources: Sources) -> None:
    assert sources.reference
    if sources.reference.is_depth and _core.noise(ratios) > _ROUGHER * _core.noise(given):
        raise InputError(
            f"Sample {table['sample'][0]!r} lacks the differences in depth that the reference has "
            "between bins, so its values seem to be ratios already. Give its counts or depths, or "
            "fit it without the reference."
        )


def _bias_and_variance(
    values: Floats,
    bins: Bins,
    splines: Singles,
    components: Singles,
    known: Floats | None,
    depth: Floats,
    telling: Mask,
) -> tuple[Floats, Floats]:
    """What the covariates and components explain of the values, and the variance of the rest."""
    rest, terms = values.copy(), bins.noise_terms(depth)
    variance = noise.scaled(1 + terms[0] if known is None else known, rest, bins.kinds)
    design, some = np.vstack([splines, components]), differences.some_runs(telling)
    prior = np.repeat([differences.SPLINE_SD, _LOADING_SD], [len(splines), len(components)])
    (fitted,) = differences.regress(design, [rest], variance, bins.chromosome, prior, some)
    effect = differences.combined(fitted.coefficients, design)
    rest -= effect
    rest -= _step_function(rest, noise.scaled(variance, rest, bins.kinds), bins)
    squares = np.where(or_all(telling), rest, np.nan) ** 2
    variance = noise.explained(squares, terms if known is None else [known, *terms], bins.kinds)
    return effect.astype(float), variance


def _step_function(values: Floats, variance: Floats, bins: Bins) -> Floats:
    singles = values.astype(np.float32), (1 / variance).astype(np.float32)
    lengths, levels = noise.steps(*singles, bins.offsets)
    return np.repeat(levels.astype(float), lengths)
