"""The sampler's output, as read-only arrays."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rjacgh import _core
from rjacgh._util.arrays import Floats, Indices, Ints, Record, stored
from rjacgh.errors import InputError


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Draws(Record):
    """The retained draws of all chains, chain after chain.

    Probes are numbered as in the fit's `Signal`. A *part* has parameters of its own: the genome,
    or with ``scope="chromosome"`` each chromosome. Every state of every draw and part is one row
    of the state table (``levels``, ``sds``), in order of level within its draw and part.

    In the default model each run also has a level of its own, and is labelled by that. The *rows*
    are the states, followed by such runs.
    """

    #: Where each draw's runs begin, then their number.
    run_offsets: NDArray[np.uint64] = stored(np.uint64)
    #: The probe after each run. Runs end where the state changes or a chromosome ends.
    run_ends: Indices = stored(np.uint32, "run")
    #: Each run's state; for a focal event, the nearest one.
    run_states: Indices = stored(np.uint32, "run")
    run_levels: NDArray[np.float32] | None = stored(np.float32, "run", optional=True)
    #: The level that each run's probes alone give with the waves summed out, and its error.
    run_means: NDArray[np.float32] | None = stored(np.float32, "run", optional=True)
    run_errors: NDArray[np.float32] | None = stored(np.float32, "run", optional=True)
    #: Where the states of each draw and part begin (part varies fastest), then their number.
    state_offsets: Indices = stored(np.uint32)
    levels: Floats = stored(np.float64, "state")
    sds: Floats = stored(np.float64, "state")
    #: The lesser allele's share as it appears, on a grid, if alleles were fitted.
    shares: Floats | None = stored(np.float64, "state", optional=True)
    #: For each draw and part, the model's transition parameters.
    transition: Floats = stored(np.float64)
    #: By draw, part and name; see `trace`.
    scalars: Floats = stored(np.float64)
    #: Each probe's outlier probability.
    outliers: NDArray[np.float32] = stored(np.float32, "probe")
    #: The posterior mean of the waves at each probe.
    wave: NDArray[np.float32] | None = stored(np.float32, "probe", optional=True)
    #: By draw and part, the default threshold for calls.
    thresholds: Floats | None = stored(np.float64, "part", optional=True)
    scalar_names: list[str]
    n_chains: int
    #: For each part, the sweeps that each chain made, burn-in included.
    sweeps: list[int]
    converged: bool
    #: For each part, the priors in force, as far as its model records them.
    priors: list[dict[str, Any]]

    @property
    def n_draws(self) -> int:
        """The draws of all chains together."""
        return len(self.run_offsets) - 1

    @property
    def n_parts(self) -> int:
        return len(self.sweeps)

    @property
    def k(self) -> Ints:
        """The number of states, by draw and part."""
        return np.diff(self.state_offsets).astype(np.int64).reshape(self.n_draws, self.n_parts)

    @cached_property
    def run_rows(self) -> Indices:
        """The row that has each run's level and labels."""
        if self.run_levels is None:
            return self.run_states
        return np.arange(len(self.levels), len(self.levels) + len(self.run_levels), dtype=np.uint32)

    @property
    def run_starts(self) -> Indices:
        """The first probe of each run."""
        return np.asarray(np.roll(self.run_ends, 1) % self.run_ends[-1])

    @cached_property
    def row_levels(self) -> Floats:
        return self.levels if self.run_levels is None else np.append(self.levels, self.run_levels)

    @property
    def run_shares(self) -> Floats | None:
        """The share of each run's state."""
        return None if self.shares is None else self.shares[self.run_states]

    @property
    def variance_inflation(self) -> float:
        """How much correlated noise adds to the variance of the mean of many neighbours."""
        correlation = self.trace("correlation").mean() if "correlation" in self.scalar_names else 0
        return float((1 + correlation) / (1 - correlation))

    def trace(self, name: str) -> Floats:
        """``"k"`` or one of ``scalar_names``, by draw and part."""
        if name == "k":
            return self.k.astype(np.float64)
        table = self.scalars.reshape(self.n_draws, self.n_parts, -1)
        return table[:, :, self.scalar_names.index(name)]

    def by_row(self, per_state: Floats) -> Floats:
        """A quantity of the states, with each run that has a row given that of its state."""
        own = self.run_levels is not None
        return np.append(per_state, per_state[self.run_states]) if own else per_state

    def by_run(self, per_run: NDArray[Any]) -> Floats:
        """A quantity of the runs, which have rows of their own, with 0 for the states."""
        return np.append(np.zeros(len(self.levels)), per_run)

    def average(self, per_row: Floats, first: int = 0, last: int | None = None) -> Floats:
        """For each probe, the mean of a quantity of its row, over all or some of the draws."""
        return _core.average(self, per_row, first, self.n_draws if last is None else last)

    def occupancy(self, offsets: Indices) -> Floats:
        """The number of probes in each state, given where the chromosomes start."""
        return _core.occupancy(self, len(self.levels), offsets, np.ones(len(offsets) - 1, np.bool_))

    def with_k(self, part: int, k: int | None) -> tuple[NDArray[np.intp], Ints]:
        """The draws with ``k`` states (by default, the likeliest number), and their states."""
        counts = self.k[:, part]
        k = int(np.bincount(counts).argmax()) if k is None else k
        if k not in counts:
            raise InputError(f"No draw has {k} states; models() lists the numbers visited.")
        chosen = np.flatnonzero(counts == k)
        return chosen, self.state_offsets[chosen * self.n_parts + part, None] + np.arange(int(k))
