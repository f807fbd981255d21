"""Tests of many correlations between copy number and traits, and false discovery rates."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rjacgh import _core
from rjacgh._util.arrays import Z95, Floats, Indices

#: A test needs this many samples with both sides.
MIN_SAMPLES = 4
#: Permuting stops when it can show a q-value this small.
_Q_RESOLVED = 0.001
#: That takes too long in a table of over `_LARGE` tests, which stops sooner.
_Q_RESOLVED_LARGE = 0.01
_LARGE = 10_000
_FIRST_PERMUTATIONS = 2000
#: Tests × permutations between two chances for Ctrl-C.
_BATCH = 10_000_000


@dataclass(frozen=True, eq=False)
class Tests:
    """Pairs of a region and an outcome. Samples lie on the last axis, with NaN for missing."""

    __test__ = False

    #: By region: the posterior mean, then draws.
    copies: NDArray[np.float32]
    #: By outcome: a number, or an indicator of each group.
    traits: NDArray[np.float32]
    region: Indices
    outcome: Indices

    def only(self, chosen: NDArray[np.integer]) -> "Tests":
        return replace(self, region=self.region[chosen], outcome=self.outcome[chosen])


def q_values(by_chance: Floats) -> Floats:
    """Benjamini and Hochberg's step-up, given how many findings as strong chance would bring."""
    order = np.argsort(by_chance)
    rates = by_chance[order] / np.arange(1, len(order) + 1)
    found = np.empty(len(order))
    found[order] = np.minimum.accumulate(rates[::-1])[::-1]
    return np.minimum(found, 1)


def correlate(tests: Tests, seed: int) -> pl.DataFrame:
    """A row per test: ``row`` of the trait, the correlation with its interval, p and q.

    The correlation is found in each draw, and pooled on Fisher's scale by Rubin's rules.
    """
    n, row, z, between = _core.correlations(tests)
    usable = n >= MIN_SAMPLES
    draws = tests.copies.shape[1] - 1
    z[~usable] = np.nan
    margin = Z95 * np.sqrt(1 / np.maximum(n - 3, 1) + (1 + 1 / draws) * between)
    p, q = np.full((2, len(n)), np.nan)
    p[usable] = _p_values(tests.only(np.flatnonzero(usable)), seed)
    q[usable] = q_values(p[usable] * usable.sum())
    columns = {
        "row": row.astype(np.int64),
        "n_samples": n.astype(np.int64),
        "correlation": np.tanh(z),
        "correlation_low": np.tanh(z - margin),
        "correlation_high": np.tanh(z + margin),
        "p_value": p,
        "q_value": q,
    }
    return pl.DataFrame(columns, nan_to_null=True)


def _p_values(tests: Tests, seed: int) -> Floats:
    """Permutes in rounds. The fewer tests that no permutation has beaten, the longer they run."""
    total = len(tests.region)
    resolved = _Q_RESOLVED if total <= _LARGE else _Q_RESOLVED_LARGE
    p, pending, most = np.ones(total), np.arange(total), _FIRST_PERMUTATIONS
    while len(pending):
        batches = np.array_split(pending, min(1 + len(pending) * most // _BATCH, len(pending)))
        found = [_core.permutation_p_values(tests.only(batch), most, seed) for batch in batches]
        p[pending], still_open = (np.concatenate(side) for side in zip(*found, strict=True))
        pending = pending[still_open]
        unbeaten = int((p[pending] * most < 1).sum())
        needed = int(total / resolved / max(unbeaten, 1))
        if needed <= most:
            break
        most = min(8 * most, needed + needed // 4)
    return p
