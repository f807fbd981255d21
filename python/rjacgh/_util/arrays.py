"""Array types, and records of arrays that can be saved."""

import dataclasses
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Singles = NDArray[np.float32]
Ints = NDArray[np.int64]
Indices = NDArray[np.uint32]
Codes = NDArray[np.uint8]
#: 256 × major + minor copies.
States = NDArray[np.uint16]
Mask = NDArray[np.bool_]

#: The half-width of a 95% interval, in standard errors.
Z95 = 1.959964


class Record:
    """The base of a frozen dataclass. Its arrays are read-only, and its caches are not pickled."""

    def __post_init__(self) -> None:
        for value in vars(self).values():
            if isinstance(value, np.ndarray):
                value.flags.writeable = False

    def __getstate__(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.__dataclass_fields__}  # type: ignore[attr-defined]


def stored(dtype: type, per: str | None = None, *, optional: bool = False) -> Any:
    """A field of a `Record` that a saved fit holds as an array.

    It has an item ``per`` "row", "probe", "site", "draw", "state", "run" or "point", which loading
    checks. An ``optional`` one is None in a fit that lacks it.
    """
    default: Any = None if optional else dataclasses.MISSING
    return dataclasses.field(default=default, metadata={"dtype": dtype, "per": per})


def run_lengths(labels: Mask | Codes) -> NDArray[np.intp]:
    """For each item, the length of the run of equal items that it is in."""
    lengths = np.diff(np.flatnonzero(labels[1:] != labels[:-1]) + 1, prepend=0, append=len(labels))
    return np.repeat(lengths, lengths)


def run_numbers(offsets: Ints | Indices) -> Ints:
    """For each item, the number of its run, given where each run starts and then the length."""
    return np.repeat(np.arange(len(offsets) - 1), np.diff(offsets))


def or_all(chosen: Mask) -> Mask:
    """The chosen items, or all if none is: as the autosomes, in data that may lack them."""
    return chosen | ~chosen.any()


def logistic(logit: Floats | Singles | float) -> NDArray[Any]:
    """The probability with these log odds, which may be of any size."""
    return np.asarray((1 + np.tanh(logit / 2)) / 2)


def relative(weights: Floats) -> Floats:
    """Weights as multiples of the median positive one."""
    positive = weights[weights > 0]
    return weights / (float(np.median(positive)) if len(positive) else 1)
