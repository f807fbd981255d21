"""Where the samples of a reference have events of their own, which it must not learn."""

from typing import NamedTuple

import numpy as np

from rjacgh import _core
from rjacgh._util.arrays import Floats, Ints, Singles
from rjacgh.prepare import noise

#: Levels are compared on this grid. What lies beyond is no candidate for the normal level.
_GRID = np.arange(-60, 61) / 40
#: How far the normal levels of two samples differ.
_SAME_LEVEL = 0.03
_KERNEL = np.exp(-0.5 * ((_GRID[:, None] - _GRID) / _SAME_LEVEL) ** 2).astype(np.float32)
#: A step is an event from about this level, this many sds of waves and this many standard errors.
_LEAST_LEVEL, _WAVES, _ERRORS = 0.05, 3, 6
#: Artefacts seldom span this share of the bins, or this many; a longer step is taken at its word.
_LONG_SHARE, _LONG_BINS = 0.004, 300
#: A short step is an artefact if other samples' steps the other way have this share of its mass.
_BOTH_WAYS = 0.25
#: None and all of what passed for events is put back, if these shares of it can be predicted.
_PREDICTED = (0.15, 0.4)
#: Waves show in sums of this many bins.
_BLOCK = 16
#: No step counts as larger than this in what is learned.
_MOST_LEVEL = 1.5
#: An event counts towards a sample's altered share in full from this level.
_CLEAR_LEVEL = 0.25
#: A residual counts as at most this many sds.
_MOST_SDS = 4
#: In tumours, the mean is as likely to be flat as to be anywhere in a range of about this size,
_EVENT_SIZE = 0.5
#: and flat means to within at least this sd.
_FLATTEST = 0.01
#: Samples with this share of their bins altered are tumours. With less, a shared event is rarer.
_OF_TUMOURS = 0.2


class Steps(NamedTuple):
    """One sample's residuals as a step function."""

    lengths: Ints
    levels: Singles
    #: The sample's noise, in units of each bin's sd.
    scale: float


def segment(values: Singles, expected: Singles, variance: Floats, offsets: Ints) -> list[Steps]:
    """The steps of each sample. Shifts its values so that its commonest level is 0."""
    precision, found = (1 / variance).astype(np.float32), []
    some = np.arange(0, len(variance) - 1, 1 + len(variance) // 10_000)
    sds = np.sqrt(variance[some] + variance[some + 1])
    for row, prediction in zip(values, expected, strict=True):
        residuals = row - prediction
        jumps = (residuals[some + 1] - residuals[some]) / sds
        scale = max(_core.spread(jumps[~np.isnan(jumps)]), 0.01)
        lengths, levels = noise.steps(residuals.clip(-4, 4), precision / scale**2, offsets)
        density = np.bincount(_on_grid(levels), lengths, len(_GRID)) @ _KERNEL
        near = lengths * np.exp(-0.5 * ((levels - _GRID[density.argmax()]) / _SAME_LEVEL) ** 2)
        baseline = float(near @ levels / near.sum()) if near.any() else 0.0
        row -= baseline
        found.append(Steps(lengths, levels - baseline, scale))
    return found


def normal_level(steps: list[Steps], mean: Singles, offsets: Ints) -> Singles:
    """For each bin, the level of the residuals at which the samples without an event lie.

    It is the commonest one, since events differ in height. Where the ``mean`` of the samples is
    otherwise flat, as it is on arrays, a level that keeps it flat wins even in a minority.
    """
    ends = [each.lengths.cumsum() for each in steps]
    edges = np.unique(np.concatenate([[0], *ends]))
    changes = np.zeros((len(edges), len(_GRID)), np.float32)
    for each, end in zip(steps, ends, strict=True):
        at, level = np.searchsorted(edges, end), _on_grid(each.levels)
        changes[np.append(0, at[:-1]), level] += 1
        changes[at, level] -= 1
    density = changes.cumsum(axis=0, out=changes)[:-1] @ _KERNEL / len(steps)

    precision = 1 / max(_core.noise(mean.astype(float)) ** 2, noise.LEAST_VARIANCE)
    lengths, levels = noise.steps(mean, np.full_like(mean, precision), offsets)
    centre = np.median(np.repeat(levels, lengths))
    blocks = _core.block_medians(mean.astype(float), len(mean), _BLOCK) - centre
    # Waves average out over a long step, though more slowly than noise does.
    spreads = np.hypot(_low_spread(blocks) * np.minimum(_BLOCK / lengths, 1) ** 0.25, _FLATTEST)
    step = np.searchsorted(lengths.cumsum(), edges[:-1], side="right")[:, None]
    apart = ((levels[step] - centre + _GRID) / spreads[step]).astype(np.float32)
    altered = np.diff(edges) @ density[:, np.abs(_GRID) > _CLEAR_LEVEL / 2].sum(axis=1)
    odds = min(altered / (np.diff(edges) @ density.sum(axis=1)) / _OF_TUMOURS, 1) ** 2
    prior = 1 + odds * _EVENT_SIZE / spreads[step] * np.exp(-0.5 * apart**2)
    best = ((density + 0.02) * prior).argmax(axis=1)
    return np.repeat(_GRID[best].astype(np.float32), np.diff(edges))


def clean(
    values: Singles, expected: Singles, steps: list[Steps], variance: Floats, short: bool
) -> tuple[Floats, Singles]:
    """Turn ``expected`` into the values without events, outliers or gaps.

    Short events stay unless ``short``. Returns the share of each sample's bins that is in long
    events, and for each bin the variance of the short steps that stay, but for the largest.
    """
    long_from = min(max(_LONG_SHARE * len(variance), 8), _LONG_BINS)
    sd, precision = np.sqrt(variance).astype(np.float32), (1 / variance).astype(np.float32)
    certainties, gains, losses = [], *np.zeros((2, len(variance)), np.float32)
    for row, prediction, each in zip(values, expected, steps, strict=True):
        # Values within a loss are noisier, and those of a bin without copies say nothing.
        rest = (row - prediction).clip(-4, 4) - np.repeat(each.levels, each.lengths)
        rest *= np.repeat(2 ** (each.levels.clip(None, 0) / 2), each.lengths)
        limit = _MOST_SDS * each.scale * sd
        rest = np.minimum(np.maximum(rest, -limit, out=rest), limit, out=rest)
        rest[np.isnan(rest)] = 0
        prediction += rest
        certainties.append(_certainty(each, rest, precision))
        events = certainties[-1] * each.levels
        gains += np.repeat(events.clip(0, 1), each.lengths)
        losses -= np.repeat(events.clip(-1, 0), each.lengths)
    both_ways = np.minimum(gains, losses) / (_BOTH_WAYS * np.maximum(gains, losses) + 1e-6)
    doubt = both_ways.clip(0, 1) if short else np.ones_like(both_ways)
    altered, (total, largest) = np.zeros(len(values)), np.zeros((2, len(variance)), np.float32)
    for i, (each, certainty) in enumerate(zip(steps, certainties, strict=True)):
        shortness = (1.5 - each.lengths / long_from).clip(0, 1).astype(np.float32)
        levels = each.levels.clip(-_MOST_LEVEL, _MOST_LEVEL)
        kept = np.repeat(levels * (1 - certainty), each.lengths)
        kept += np.repeat(levels * certainty * shortness, each.lengths) * doubt
        expected[i] += kept
        # The bins of a step move as one, so their mean is no surer than a single bin is.
        squares = kept**2 * np.repeat(shortness * each.lengths.astype(np.float32), each.lengths)
        total += squares
        np.maximum(largest, squares, out=largest)
        height = (2 * np.abs(levels) / _CLEAR_LEVEL - 1).clip(0, 1)
        altered[i] = (certainty * (1 - shortness) * height) @ each.lengths / len(variance)
    return altered, (total - largest).clip(0) / (len(values) - 1)


def restore(values: Singles, cleaned: Singles, predictor: Singles, bins: Ints) -> None:
    """Put the events back as far as the other samples predict them, for then they are waves.

    The prediction rests on detail between neighbouring bins, which says nothing of real events.
    """
    removed = _removed(values, cleaned, bins)
    removed -= removed.mean(axis=0)
    misses, n = np.eye(len(removed)) - predictor, len(removed)
    by_chance = (misses**2).sum(axis=0) @ (removed**2).sum(axis=1) * n / (n - 1)
    predicted = 1 - float(((misses @ removed) ** 2).sum() / by_chance) if by_chance else 0
    share = min(max((predicted - _PREDICTED[0]) / (_PREDICTED[1] - _PREDICTED[0]), 0), 1)
    for row, own in zip(values, cleaned, strict=True) if share else ():
        own += share * np.nan_to_num((row - own).clip(-_MOST_LEVEL, _MOST_LEVEL))


def unexplained(values: Singles, cleaned: Singles, components: Singles, bins: Ints) -> Floats:
    """The share of each sample's events that is not shaped like the components.

    A sample with more of a component than the others is predicted badly, and seems to have events.
    """
    removed, shapes = _removed(values, cleaned, bins), _in_blocks(components[:, bins])
    axes = np.linalg.qr(np.vstack([np.ones(removed.shape[1]), shapes]).T)[0][:, 1:]
    return np.asarray(1 - ((removed @ axes) ** 2).sum(axis=1) / ((removed**2).sum(axis=1) + 1e-9))


def _removed(values: Singles, cleaned: Singles, bins: Ints) -> Floats:
    removed = (values[:, bins] - cleaned[:, bins]).clip(-_MOST_LEVEL, _MOST_LEVEL)
    return _in_blocks(np.nan_to_num(removed, copy=False))


def _in_blocks(rows: Singles) -> Floats:
    return np.add.reduceat(rows, np.arange(0, rows.shape[1], _BLOCK), axis=1, dtype=float)


def _certainty(steps: Steps, rest: Singles, precision: Singles) -> Singles:
    """From 0 to 1, how far each step is beyond what the sample's noise and waves would cause."""
    blocks = np.arange(0, len(rest), max(8, len(rest) // 1000))
    totals = np.add.reduceat(precision, blocks)
    residuals = rest + np.repeat(steps.levels, steps.lengths)
    means = np.add.reduceat(residuals * precision, blocks) / totals
    waves = _low_spread(np.diff(means)) ** 2 / 2 - steps.scale**2 / np.median(totals)
    errors = steps.scale**2 / np.add.reduceat(precision, steps.lengths.cumsum() - steps.lengths)
    threshold = np.sqrt(_LEAST_LEVEL**2 + _WAVES**2 * max(waves, 0) + _ERRORS**2 * errors)
    return np.asarray(((np.abs(steps.levels) / threshold - 0.7) / 0.6).clip(0, 1), np.float32)


def _low_spread(deviations: Floats) -> float:
    """The sd of Gaussian deviations, even if half of them are something else."""
    # 35% of Gaussian deviations lie within 0.454 sds.
    return float(np.quantile(np.abs(deviations), 0.35)) / 0.454 if len(deviations) else 0.0


def _on_grid(levels: Singles) -> Ints:
    return np.searchsorted((_GRID[1:] + _GRID[:-1]) / 2, levels)
