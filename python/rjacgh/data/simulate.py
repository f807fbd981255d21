"""Simulated tumours, for the demo, the manual and the tests."""

import numpy as np
import polars as pl

from rjacgh.data.genome import CHROMOSOME_LENGTHS
from rjacgh.errors import InputError

# Copies, and the chance that a stretch of genome has them.
_COPIES = {0: 0.01, 1: 0.13, 2: 0.7, 3: 0.11, 4: 0.04, 10: 0.01}
_BREAKPOINTS = 60


def simulate_tumour(
    n_probes: int = 5000,
    *,
    purity: float = 0.6,
    noise: float = 0.15,
    seed: int = 1,
    sample: str = "tumour",
) -> pl.DataFrame:
    """A probes table over the hg38 autosomes, with the true copy number in a column ``copies``.

    The profile has about 80 segments, the probes are unevenly spaced, and the noise is Gaussian
    with sd ``noise`` and a few outliers. ``purity`` is the share of tumour cells.
    """
    if n_probes < 1 or not 0 < purity < 1 or noise < 0:
        raise InputError("A simulation needs a probe, a purity between 0 and 1, and noise ≥ 0.")
    rng = np.random.default_rng(seed)
    borders = np.cumsum([0, *list(CHROMOSOME_LENGTHS["hg38"].values())[:22]])
    breaks = np.union1d(borders[:-1], rng.integers(borders[-1], size=_BREAKPOINTS))
    per_segment = rng.choice(list(_COPIES), p=list(_COPIES.values()), size=len(breaks))
    place = np.sort(rng.integers(borders[-1], size=n_probes))
    chromosome = np.searchsorted(borders, place, side="right")
    copies = per_segment[np.searchsorted(breaks, place, side="right") - 1]
    spread = noise * np.where(rng.random(n_probes) < 0.003, 6, 1)
    position = place - borders[chromosome - 1] + 1
    return pl.DataFrame(
        {
            "sample": [sample] * n_probes,
            "chrom": pl.Series([f"chr{i}" for i in range(23)]).gather(pl.Series(chromosome)),
            "start": position,
            "end": position,
            "log2": np.log2(purity * copies / 2 + 1 - purity) + rng.normal(0, spread),
            "copies": copies,
        }
    )
