"""The sampler's output, as read-only arrays."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]


@dataclass(frozen=True, eq=False, repr=False)
class Draws:
    """The retained draws of all chains, chain after chain.

    Probes are numbered as in the fit's `Layout`. A *part* has parameters of its own: the genome,
    or with ``scope="chromosome"`` each chromosome. Every state of every draw and part is one row
    of the state table (``levels``, ``sds``), in order of level within its draw and part.
    """

    #: Where each draw's runs begin, then their number.
    run_offsets: NDArray[np.uint64]
    #: The probe after each run. Runs end where the state changes or a chromosome ends.
    run_ends: NDArray[np.uint32]
    #: Each run's row in the state table.
    run_states: NDArray[np.uint32]
    #: Where the states of each draw and part begin (part varies fastest), then their number.
    state_offsets: NDArray[np.uint32]
    levels: Floats
    sds: Floats
    #: For each draw and part, π (k numbers; ``"robust"``) or β (k × k, by rows).
    transition: Floats
    #: By draw, part and name; see `trace`.
    scalars: Floats
    #: Each probe's outlier probability.
    outliers: NDArray[np.float32]
    scalar_names: list[str]
    n_chains: int
    #: For each part, the sweeps that each chain made, burn-in included.
    sweeps: list[int]
    converged: bool

    def __post_init__(self) -> None:
        for value in vars(self).values():
            if isinstance(value, np.ndarray):
                value.flags.writeable = False

    @property
    def n_draws(self) -> int:
        """The draws of all chains together."""
        return len(self.run_offsets) - 1

    @property
    def n_parts(self) -> int:
        return len(self.sweeps)

    @property
    def k(self) -> NDArray[np.int64]:
        """The number of states, by draw and part."""
        return np.diff(self.state_offsets).astype(np.int64).reshape(self.n_draws, self.n_parts)

    def trace(self, name: str) -> Floats:
        """``"k"`` or one of ``scalar_names``, by draw and part."""
        if name == "k":
            return self.k.astype(np.float64)
        table = self.scalars.reshape(self.n_draws, self.n_parts, -1)
        return table[:, :, self.scalar_names.index(name)]
