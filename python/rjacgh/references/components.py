"""The patterns that samples share, and how many of them help to predict a sample that is left out.

All of it works on products between samples, so its cost does not grow with the bins.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from rjacgh._util.arrays import Floats, Ints, Singles
from rjacgh.prepare import differences
from rjacgh.prepare.noise import LEAST_VARIANCE

MAX_COMPONENTS = 30
_MAX_FOLDS = 20
#: Components are found in differences between bins this close, where events barely show.
_LAGS = (1, 4)
#: Prediction is judged on those differences and on means of this many bins, which show waves.
_BLOCK = 16
#: A component must cut the sd of what is left by this share.
_LEAST_GAIN = 0.003


class Shared(NamedTuple):
    """Matrices that give something from the samples' values, by multiplying them from the left."""

    #: Gives each sample as the others predict it.
    predictor: Singles
    #: Gives the mean, then each component, at the size that it has in a typical sample.
    basis: Singles
    #: The variance of each sample about its prediction, relative to the median sample's.
    noise: Floats
    #: The sd of each sample about the basis that it helped to make, over that when it is left out.
    shrinkage: Floats


def find(values: Singles, variance: Floats, chromosome: Ints, bins: Ints) -> Shared:
    """From these ``bins`` of two samples or more, which have no missing values or large events."""
    some = values[:, bins]
    some -= some.mean(axis=0)
    fine = np.zeros((len(some), len(some)))
    for lag in _LAGS:
        pairs = differences.pair_weights(variance[bins], chromosome[bins], lag)
        fine += _gram((some[:, lag:] - some[:, :-lag]) * np.sqrt(pairs))
    precision, blocks = (1 / variance[bins]).astype(np.float32), np.arange(0, len(bins), _BLOCK)
    sums = np.add.reduceat(some * precision, blocks, axis=1)
    coarse = _gram(sums / np.sqrt(np.add.reduceat(precision, blocks)))

    # A noisy sample counts less, or its own noise would pass for a component.
    noise = np.diag(fine) + LEAST_VARIANCE
    for _ in range(2):
        weights = np.minimum(np.median(noise) / noise, 1)
        errors = np.zeros((2, len(some), min(len(some) - 2, MAX_COMPONENTS) + 1))
        for out, misses in _left_out(fine, weights, errors.shape[2] - 1):
            errors[:, out] = [((misses @ gram) * misses).sum(axis=2) for gram in (fine, coarse)]
        errors = errors.clip(LEAST_VARIANCE)
        score = np.log(errors).mean(axis=(0, 1)) / 2
        count = int(np.argmin(score + _LEAST_GAIN * np.arange(len(score))))
        noise = errors[0, :, count]
    predictor = np.eye(len(some), dtype=np.float32)
    for out, misses in _left_out(fine, weights, count):
        predictor[out] -= misses[:, -1]
    mean, axes, sizes = _axes(fine, weights, count)
    own = np.eye(len(some)) - mean
    own -= own @ fine @ axes.T / (sizes.clip(0) + LEAST_VARIANCE) @ axes
    inside, outside = (
        ((x @ fine) * x).sum(axis=1).clip(LEAST_VARIANCE)
        for x in (own, np.eye(len(some)) - predictor)
    )
    basis = np.vstack([mean, axes / np.sqrt(weights.sum())]).astype(np.float32)
    return Shared(predictor, basis, noise / np.median(noise), np.sqrt(inside / outside))


def _gram(rows: Floats | Singles) -> Floats:
    return np.asarray(rows @ rows.T, np.float64)


def _axes(gram: Floats, weights: Floats, count: int) -> tuple[Floats, Floats, Floats]:
    """The mean and the leading components as sums of samples, and the latter's squared lengths."""
    mean = weights / weights.sum()
    centred = np.sqrt(weights)[:, None] * (np.eye(len(mean)) - mean)
    sizes, vectors = np.linalg.eigh(centred @ gram @ centred.T)
    return mean, vectors.T[::-1][:count] @ centred, sizes[::-1][:count]


def _left_out(gram: Floats, weights: Floats, most: int) -> Iterator[tuple[Ints, Floats]]:
    """Each fold's samples, and what 0 to ``most`` components leave of them, as sums of samples."""
    numbers = np.arange(len(gram))
    folds = numbers % _MAX_FOLDS
    for fold in np.unique(folds):
        out = np.flatnonzero(folds == fold)
        mean, axes, sizes = _axes(gram, weights * (folds != fold), most)
        own = (out[:, None] == numbers) - mean
        loadings = own @ gram @ axes.T / (sizes.clip(0) + LEAST_VARIANCE)
        yield out, np.concatenate([own[:, None], -loadings[:, :, None] * axes], axis=1).cumsum(1)
