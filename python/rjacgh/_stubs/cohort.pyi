import numpy as np
from numpy.typing import NDArray

from rjacgh.cohort.grid import Indices
from rjacgh.cohort.statistics import Tests
from rjacgh.cohort.tracks import Track
from rjacgh.draws import Draws, Floats

def distinct_stretches(
    draws: Draws, values: Floats, breaks: Indices
) -> tuple[Indices, Indices, Floats]: ...
def focal_average(
    draws: Draws,
    values: Floats,
    offsets: Indices,
    starts: NDArray[np.int64],
    ends: NDArray[np.int64],
    limit: float,
) -> Floats: ...
def sums_before(draws: Draws, values: Floats, chosen: Indices, edges: Indices) -> Floats: ...
def probable_runs(
    starts: Indices, ends: Indices, weights: Floats, p: float, overlap: bool
) -> tuple[Indices, Indices, Floats]: ...
def shared_runs(
    starts: Indices, ends: Indices, samples: Indices, min_samples: int
) -> list[Indices]: ...
def peak_summits(profile: NDArray[np.int32], offsets: Indices) -> NDArray[np.int64]: ...
def null_heights(
    tracks: list[Track],
    expected: NDArray[np.int32],
    offsets: Indices,
    first: int,
    last: int,
    seed: int,
) -> NDArray[np.int32]: ...
def correlations(tests: Tests) -> list[Floats]: ...
def permutation_p_values(
    tests: Tests, most: int, seed: int
) -> tuple[Floats, NDArray[np.bool_]]: ...
