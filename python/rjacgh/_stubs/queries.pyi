import numpy as np
from numpy.typing import NDArray

from rjacgh.draws import Draws, Floats
from rjacgh.queries.locate import Places
from rjacgh.queries.posterior import Posterior

def summarise_regions(
    posterior: Posterior,
    transitions: tuple[NDArray[np.uint32], Floats, Floats | None],
    places: Places,
    reach: Floats,
    min_fraction: float,
) -> dict[str, Floats]: ...
def find_breakpoints(
    posterior: Posterior, variances: Floats, min_probability: float, credibility: float
) -> dict[str, Floats]: ...
def lone_probes(posterior: Posterior) -> Floats: ...
def totals(draws: Draws, values: Floats, reach: Floats) -> Floats: ...
