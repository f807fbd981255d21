"""Samples clustered by shared alterations, and how far the clusters depend on the draw."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rjacgh._util.arrays import Floats, Ints, Mask
from rjacgh._util.checks import whole
from rjacgh.cohort.matrix import region_values
from rjacgh.errors import InputError, require
from rjacgh.fitting.result import Fit

_MAX_SAMPLES = 10_000
#: Without ``k``, up to this many subgroups are tried.
_MAX_CHOSEN = 8
#: Samples with less than about this share altered are not scaled up, since that is mostly noise.
_FLAT = 0.02


@dataclass(frozen=True, eq=False)
class Subgroups:
    """What `Cohort.subgroups` finds. Arrays list the samples in the cohort's order."""

    #: ``sample subgroup stability silhouette``. Subgroup 1 is the largest.
    table: pl.DataFrame
    #: Ward's tree, as `scipy.cluster.hierarchy.linkage` gives it.
    linkage: Floats
    #: The samples, in the order of the tree's leaves.
    order: list[str]
    #: The share of draws in which two samples fall in one subgroup.
    consensus: Floats

    def __repr__(self) -> str:
        return repr(self.table)


def subgroups(
    fits: Mapping[str, Fit], regions: pl.DataFrame, k: int | None, draws: int
) -> Subgroups:
    hierarchy, n = require("scipy.cluster.hierarchy", "cohort"), len(fits)
    if not 3 <= n <= _MAX_SAMPLES:
        raise InputError(f"Subgroups need from 3 to {_MAX_SAMPLES:,} samples, not {n:,}.")
    tried = range(2, min(_MAX_CHOSEN, n - 1) + 1) if k is None else [whole("k", k, 1, n)]
    calls = region_values(fits, regions, "call", draws)
    calls = calls[np.isfinite(calls[:, 0]).any(axis=1)]
    between = _Distances(np.isfinite(calls[:, 0]))
    tree = hierarchy.ward(pairs := between.of(calls[:, 0]))
    distances = require("scipy.spatial.distance", "cohort").squareform(pairs)
    cuts = {size: hierarchy.fcluster(tree, size, "maxclust") for size in tried}
    k = max(cuts, key=lambda size: _silhouettes(distances, cuts[size]).mean())
    labels = _by_size(cuts[k])
    members = np.equal.outer(labels, np.arange(labels.max() + 1))
    together, stayed = np.zeros((n, n), np.uint16), np.zeros(n)
    for draw in range(1, calls.shape[1]):
        again = hierarchy.fcluster(hierarchy.ward(between.of(calls[:, draw])), k, "maxclust")
        together += np.equal.outer(again, again)
        stayed += _matched(again - 1, members) == labels
    names = list(fits)
    columns = {
        "sample": names,
        "subgroup": labels + 1,
        "stability": stayed / (calls.shape[1] - 1),
        "silhouette": _silhouettes(distances, labels),
    }
    order = [names[leaf] for leaf in hierarchy.leaves_list(tree)]
    return Subgroups(pl.DataFrame(columns), tree, order, together / (calls.shape[1] - 1))


class _Distances:
    """Between samples: the root mean square difference over the regions that both have.

    Profiles are first scaled alike. Otherwise the most altered samples lie far from all others,
    and the clusters tell how much is altered rather than what.
    """

    def __init__(self, known: Mask) -> None:
        """``known`` is by region and sample, and the same for every draw."""
        self._known, self._counts = known, np.maximum(known.sum(axis=0), 1)
        self._patchy = ~known.all(axis=1)
        self._absent = (~known[self._patchy]).astype(np.float64)
        self._pairs = np.triu(np.ones((known.shape[1],) * 2, np.bool_), 1)
        present = known.astype(np.float64)
        if not (shared := present.T @ present).all():
            raise InputError("Two samples have no region in common. Choose regions that all cover.")
        self._shared = shared[self._pairs]

    def of(self, calls: NDArray[np.float32]) -> Floats:
        """For each pair, in the order of SciPy's condensed matrices."""
        values = np.where(self._known, calls, 0).astype(np.float64)
        values /= np.sqrt((values**2).sum(axis=0) / self._counts + _FLAT)
        # Each pair has two entries: a sample's squares where the other is known, less the products.
        halves = values.T @ values
        np.subtract(halves.diagonal()[:, None].copy(), halves, out=halves)
        if self._patchy.any():
            halves -= (values[self._patchy] ** 2).T @ self._absent
        squares = halves[self._pairs] + halves.T[self._pairs]
        return np.asarray(np.sqrt(np.maximum(squares, 0) / self._shared).round(6))


def _by_size(labels: NDArray[np.integer]) -> Ints:
    """Labels renumbered from 0 by falling size, and then by first member."""
    _, first, inverse, counts = np.unique(
        labels, return_index=True, return_inverse=True, return_counts=True
    )
    return np.asarray(np.lexsort((first, -counts)).argsort()[inverse])


def _matched(clusters: NDArray[np.integer], members: Mask) -> Ints:
    """A draw's clusters, paired one to one with the subgroups so that most samples agree."""
    overlap = np.equal.outer(np.arange(clusters.max() + 1), clusters) @ members.astype(np.float64)
    own, subgroup = require("scipy.optimize", "cohort").linear_sum_assignment(-overlap)
    names = np.full(len(overlap), -1)
    names[own] = subgroup
    return np.asarray(names[clusters])


def _silhouettes(distances: Floats, labels: NDArray[np.integer]) -> Floats:
    """Rousseeuw's widths: 1 deep in a subgroup, 0 between two, and 0 for a sample alone."""
    members = np.equal.outer(labels, np.unique(labels))
    sizes, sums = members.sum(axis=0), distances @ members
    with np.errstate(invalid="ignore", divide="ignore"):
        own = sums[members] / (members @ sizes - 1)
        other = np.where(members, np.inf, sums / sizes).min(axis=1)
        widths = (other - own) / np.maximum(own, other)
    return np.where(np.isfinite(widths) & (members @ sizes > 1), widths, 0)
