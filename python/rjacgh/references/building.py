"""From gathered samples to a reference: mask, pool, even out sex, and leave out bad samples."""

import hashlib
import json
import logging
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from rjacgh import _core
from rjacgh._util.arrays import Floats, Mask, Singles, or_all, run_numbers
from rjacgh.data.probes import EMPTY_BELOW, log2_of, widths_of
from rjacgh.errors import InputError
from rjacgh.prepare import counts
from rjacgh.prepare.bins import Bins, Pools, kinds_of
from rjacgh.prepare.chromosomes import Genome
from rjacgh.prepare.reference import Expectation
from rjacgh.references import learning, sexes
from rjacgh.references.learning import Learned
from rjacgh.references.samples import Samples

log = logging.getLogger(__name__)

#: A bin with less than this share of the usual depth of its kind is masked,
_LEAST_DEPTH = 1 / 32
#: and so is one whose sd is this many times the usual one, if it is also over `_MOST_SD`.
_ERRATIC, _MOST_SD = 4, 0.7
#: Logs whose mean is further from 0, or differs more between neighbours, are depths and not ratios.
_RATIO_LEVEL, _RATIO_ROUGHNESS = 1.0, 0.4
#: A sample is left out if it is this many times as noisy as the median one,
_MOST_NOISE = 2.5
#: or if its share of altered bins is this much more than `_ALTERED_TIMES` that of most others.
_MOST_ALTERED, _ALTERED_TIMES = 0.1, 4
#: A sample needs a value in this share of the bins that the median sample has one in.
_LEAST_COVERED = 0.1
_LEAST_BINS = 20
#: Less of a sample's noise than this is too little to tell what the whole was.
_MOST_SHRUNK = 0.2
#: Such a bin has no weight to speak of.
_MOST_VARIANCE = 100


class _Depths(NamedTuple):
    """The samples as `learning` takes them."""

    values: Singles
    pools: Pools
    bins: Bins
    #: The log2 of each row's share of its pool's depth.
    shares: Floats
    reads: Floats | None
    is_depth: bool
    sexes: sexes.Sexes


def build(samples: Samples) -> Expectation:
    """Learn from all samples, and again without the bad ones if there are any."""
    genome = samples.genome
    rows: list[dict[str, Any]] = [
        {"sample": name, "sex": None, "noise": None, "altered": None, "left_out": None}
        for name in samples.names
    ]
    covered = np.array([np.count_nonzero(_has_value(row, samples)) for row in samples.values])
    if covered.max() < _LEAST_BINS:
        raise InputError(f"A reference needs samples with a value in at least {_LEAST_BINS} bins.")
    for i in np.flatnonzero(covered <= _LEAST_COVERED * np.median(covered)).tolist():
        rows[i]["left_out"] = f"it has a value in only {covered[i]:,} bins"
    for is_last in (False, False, True):
        kept = [i for i, row in enumerate(rows) if not row["left_out"]]
        found = _depths(samples, kept, genome)
        autosomal = or_all(genome.autosomal[found.pools.rows])
        learned = learning.learn(found.values, found.bins, autosomal)
        found = found._replace(values=found.values[:0].copy())  # Frees the matrix.
        for j, i in enumerate(kept):
            rows[i] |= _described(j, learned, found.sexes, genome)
            rows[i]["left_out"] = None if is_last else _fault(j, learned)
        if not any(rows[i]["left_out"] for i in kept):
            break
    for row in rows:
        if row["left_out"]:
            log.warning("left out sample %r: %s", row["sample"], row["left_out"])
    shrinkage = learned.shrinkage.clip(_MOST_SHRUNK, 1).round(3).tolist()
    members = {samples.fingerprints[i]: own for i, own in zip(kept, shrinkage, strict=True)}
    return _expectation(genome, found, learned, rows, members)


def _has_value(row: Singles, samples: Samples) -> Mask:
    return row > 0 if samples.is_counts else row > EMPTY_BELOW


def _depths(samples: Samples, kept: list[int], genome: Genome) -> _Depths:
    table, kinds = genome.table, kinds_of(genome.table)
    chromosome, autosomal = run_numbers(genome.runs[0]), or_all(genome.autosomal)
    given = samples.values
    unit = _reads_per_unit(given, kept, table, kinds) if samples.is_counts else np.ones(1)

    # The depth of each bin, in which every sample counts alike, and the reads behind it.
    depth, reads, seen = np.zeros((3, table.height))
    for i in kept:
        own = given[i] * unit if samples.is_counts else 2.0 ** given[i].clip(-30, 30).astype(float)
        known = ~np.isnan(own)
        reads += np.where(known, own, 0)
        depth += np.where(known, own / _usual(own, kinds, autosomal), 0)
        seen += known
    depth /= seen.clip(1)
    is_depth = samples.is_counts or _is_depth(given[kept[0]], depth[autosomal & (depth > 0)])
    # Three reads are added, since that many may be missed by chance. Few samples may have a Y.
    bound = reads + 3 if samples.is_counts else depth
    usable = (seen > 0) & (genome.on_y | (bound >= _LEAST_DEPTH * _usual(bound, kinds, autosomal)))

    typical = reads / seen.clip(1) if samples.is_counts else np.full(len(depth), np.inf)
    # Y is pooled as the autosomes are, whoever has one.
    typical = np.where(genome.on_y, _usual(typical, kinds, autosomal) / 2, typical)
    pools = Pools(typical, usable, chromosome, kinds)
    if len(pools.rows) < _LEAST_BINS:
        raise InputError(f"The samples have too few reads: they fill only {len(pools.rows)} bins.")
    weights = (reads if samples.is_counts else depth) + 1e-3
    bins = Bins.of(table, chromosome, kinds, pools, weights)
    values = np.empty((len(kept), len(pools.rows)), np.float32)
    for row, i in zip(values, kept, strict=True):
        row[:] = (
            counts.log2_of_reads(pools.sum(given[i] * unit))
            if samples.is_counts
            else given[i, pools.rows]
        )
        row -= _usual(row, bins.kinds, autosomal[pools.rows], positive=False)
    on_pools = genome._replace(
        table=table[pools.rows].select("start", "end"),
        on_x=genome.on_x[pools.rows],
        on_y=genome.on_y[pools.rows],
        labelled=genome.labelled[pools.rows],
    )
    found = sexes.even_out(values, on_pools) if is_depth else sexes.set_aside(values, on_pools)
    shares = np.log2(weights / pools.spread(pools.sum(weights), len(weights)) / unit)
    return _Depths(
        values, pools, bins, shares, reads if samples.is_counts else None, is_depth, found
    )


def _usual(
    values: Floats | Singles, kinds: list[Mask], among: Mask, positive: bool = True
) -> Floats:
    """For each bin, the median of its kind: of the values that are there, or that are over 0."""
    usual = np.full(len(values), float(positive))
    known = values > 0 if positive else ~np.isnan(values)
    for kind in kinds:
        if len(own := values[kind & among & known]):
            usual[kind] = np.median(own[:: 1 + len(own) // 20_000])
    return usual


def _reads_per_unit(
    given: Singles, kept: list[int], table: pl.DataFrame, kinds: list[Mask]
) -> Floats:
    some = given[kept[:5]].astype(float)
    unit = counts.reads_per_unit(some.ravel(), np.tile(widths_of(table), len(some)))
    some *= (unit := unit[: table.height])
    others = np.nansum(some, axis=0) - some if len(some) > 1 else np.ones_like(some)
    factors = [
        counts.understatement(own, counts.scaled_to(own, rest, kinds))
        for own, rest in zip(some, others, strict=True)
    ]
    return np.asarray(unit * np.median(factors))


def _is_depth(one_sample: Singles, depth: Floats) -> bool:
    return bool(
        abs(np.nanmedian(one_sample)) > _RATIO_LEVEL
        or _core.noise(log2_of(depth)) > _RATIO_ROUGHNESS
    )


def _described(j: int, learned: Learned, found: sexes.Sexes, genome: Genome) -> dict[str, Any]:
    described: dict[str, Any] = {}
    if (single := found.has_y if found.one_x is None else found.one_x) is not None:
        described["sex"] = "male" if single[j] != genome.is_zw else "female"
    if len(learned.noise) > 1:
        noise = learned.noise[j] * np.median(learned.variance) ** 0.5
        described |= {"noise": round(float(noise), 4), "altered": round(learned.altered[j], 4)}
    return described


def _fault(j: int, learned: Learned) -> str | None:
    """Why a sample is unlike the others, if it is. In a cohort of tumours, events are no fault."""
    if learned.noise[j] > _MOST_NOISE:
        return f"it is {learned.noise[j]:.1f} times as noisy as the median sample"
    # A noisy sample blurs what is predicted of the others, so it goes first.
    if len(others := np.delete(learned.altered, j)) < 2 or learned.noise.max() > _MOST_NOISE:
        return None
    if learned.altered[j] > _MOST_ALTERED + _ALTERED_TIMES * np.quantile(others, 0.8):
        return f"{learned.altered[j]:.0%} of its bins are altered, far more than in the others"
    return None


def _expectation(
    genome: Genome,
    found: _Depths,
    learned: Learned,
    samples: list[dict[str, Any]],
    members: dict[str, float],
) -> Expectation:
    table, pools = genome.table, found.pools
    mean, variance, components = learned.mean.astype(float), learned.variance, learned.components
    everywhere, on_y = np.ones(len(mean), np.bool_), genome.on_y[pools.rows]
    usual = _usual(variance, found.bins.kinds, everywhere)
    has_y = found.sexes.has_y
    knows_y = not found.is_depth or has_y is None or bool(has_y.any())
    if len(learned.noise) > 1:
        mean[variance > np.maximum(_ERRATIC**2 * usual, _MOST_SD**2)] = np.nan
    mean[on_y & (mean < np.log2(_LEAST_DEPTH))] = np.nan
    shares, reads = found.shares, found.reads
    if not (found.is_depth and knows_y):
        mean[on_y], variance[on_y], components[:, on_y] = -found.is_depth, usual[on_y], 0
    if not knows_y:
        reads = None if reads is None else np.where(genome.on_y, np.inf, reads)

    def by_row(pooled: Floats) -> Singles:
        return pools.spread(pooled, table.height).astype(np.float32)

    arrays = {
        "mean": by_row(mean) + shares.astype(np.float32),
        "variance": np.nan_to_num(by_row(variance.clip(None, _MOST_VARIANCE)), nan=1),
        "erratic": np.nan_to_num(by_row(learned.erratic.clip(None, _MOST_VARIANCE))),
        "components": np.nan_to_num(np.array([*map(by_row, components)], np.float32)).ravel(),
    } | ({} if reads is None else {"reads": reads.astype(np.float32)})
    digest = hashlib.sha256(json.dumps([genome.runs[1], found.is_depth, knows_y, members]).encode())
    for array in (*(c.to_numpy() for c in table.get_columns()[1:]), *arrays.values()):
        digest.update(array.tobytes())
    return Expectation(
        table=table,
        **arrays,
        is_depth=found.is_depth,
        knows_y=knows_y,
        samples=samples,
        members=members,
        digest=digest.hexdigest()[:16],
        versions={"rjacgh": _core.__version__, "numpy": np.__version__},
    )
