from typing import Any

import numpy as np
from numpy.typing import NDArray

from rjacgh.draws import Floats

_Params = tuple[Floats, Floats, Floats]

def sample_paper(
    job: object, k: tuple[float, ...], limits: tuple[float, float]
) -> dict[str, Any]: ...
def paper_log_likelihood(layout: object, params: _Params, initial: Floats) -> float: ...
def paper_viterbi(layout: object, params: _Params, initial: Floats) -> NDArray[np.uint32]: ...
def paper_transitions(params: _Params, x: Floats) -> Floats: ...
def paper_simulate(
    params: _Params, first: int, x: Floats, seed: int
) -> tuple[NDArray[np.uint32], Floats]: ...
