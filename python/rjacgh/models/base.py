"""What every model provides, and what the extension takes from one."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from typing import ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rjacgh._util.arrays import Floats, Indices, Ints, Mask
from rjacgh.models.draws import Draws
from rjacgh.prepare import Signal
from rjacgh.settings import Settings

#: How far from the median a value counts in any model, so that sentinels widen no prior.
VALUE_RANGE = (-5.0, 10.0)
#: Called ten times a second with the sweeps done and planned. An exception stops the run.
Progress = Callable[[int, int], object]


class Observations(NamedTuple):
    """The part of a `Signal` that the extension reads."""

    values: Floats
    weights: Floats | None
    gaps: Floats
    offsets: Indices
    autosomal: Mask
    trusted_alleles: None = None


@dataclass(frozen=True, eq=False, repr=False)
class Model(ABC):
    """A model of one signal."""

    #: The traces that its answers need.
    SCALARS: ClassVar[tuple[str, ...]] = ("log_likelihood", "sigma")
    #: A draw has k to this power of transition parameters.
    TRANSITION_POWER: ClassVar[int]

    signal: Signal
    settings: Settings

    @abstractmethod
    def sample(self, threads: int | None = None, progress: Progress | None = None) -> Draws:
        """Run the chains."""

    @abstractmethod
    def staying(self, draws: Draws, part: int, chosen: NDArray[np.intp]) -> tuple[Floats, Floats]:
        """Distances, and each state's chance of staying over them, in some draws with one k."""

    @abstractmethod
    def beta(self, draws: Draws, part: int, chosen: NDArray[np.intp], states: Ints) -> Floats:
        """The R package's β among the ``states`` of each chosen draw: by draw, from and to."""

    def outliers(self, draws: Draws) -> Floats:
        """The probability that each probe is an outlier."""
        return draws.outliers.astype(np.float64)

    def rates(self, draws: Draws) -> Floats | None:
        """The rate of redraws by draw and part, if that is how the state changes."""
        return None

    def unprobed(self, chromosome: Ints, bases: Floats) -> Floats:
        """Rows of the bases before, in and after some intervals, as the transitions take them."""
        return bases

    @property
    def band(self) -> tuple[float, float, bool, tuple[float, float]] | None:
        """The fields of Rust's `Band`, if that labels the states in place of a threshold."""
        return None

    @property
    def part_names(self) -> list[str] | None:
        """The chromosomes, if each has parameters of its own."""
        return self.signal.chroms if self.settings.scope == "chromosome" else None

    @property
    def parts(self) -> list[slice]:
        """The probes of each stretch that has parameters of its own."""
        offsets = self.signal.offsets.tolist()
        return [slice(*pair) for pair in pairwise(offsets if self.part_names else [0, offsets[-1]])]

    def transition_starts(self, draws: Draws) -> Ints:
        """Where the parameters of each draw and part begin in ``draws.transition``."""
        sizes = draws.k**self.TRANSITION_POWER
        return np.asarray(sizes.cumsum().reshape(sizes.shape) - sizes)


def limits(values: Floats) -> tuple[float, float]:
    """The lowest and the highest value that is fitted as it is."""
    median = float(np.nanmedian(values))
    return median + VALUE_RANGE[0], median + VALUE_RANGE[1]
