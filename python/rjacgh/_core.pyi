from typing import Any

import numpy as np
from numpy.typing import NDArray

from rjacgh._engine import Job
from rjacgh._stubs.cohort import *  # noqa: F403
from rjacgh._stubs.paper import *  # noqa: F403
from rjacgh._stubs.queries import *  # noqa: F403
from rjacgh.draws import Draws, Floats
from rjacgh.layout import Layout
from rjacgh.settings import Settings

__version__: str

def available_threads() -> int: ...
def simd_levels() -> list[str]: ...
def simd_level() -> str: ...
def sample_robust(job: Job) -> dict[str, Any]: ...
def check_paths(draws: Draws, n_probes: int, n_states: int) -> None: ...
def average(draws: Draws, values: Floats, first: int, last: int) -> Floats: ...
def occupancy(
    draws: Draws, n_states: int, offsets: NDArray[np.uint32], chosen: NDArray[np.bool_]
) -> Floats: ...
def labelling(
    draws: Draws, levels: Floats, layout: Layout, rule: Settings, free: bool
) -> tuple[float, float, bool, list[tuple[float, float]]]: ...
def segment_starts(
    forced: NDArray[np.bool_],
    altered: NDArray[np.bool_],
    levels: Floats,
    values: Floats,
    precisions: Floats,
    min_step: float,
) -> NDArray[np.uint32]: ...
def rhat_and_ess(trace: Floats, chains: int) -> tuple[float, float]: ...
def disagreement(draws: Draws, loss: Floats, gain: Floats) -> float: ...
