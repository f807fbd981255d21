"""The share of the genome with LOH, and the scars of deficient homologous recombination."""

import numpy as np

from rjacgh import _core
from rjacgh.data.genome import CENTROMERES, chromosome_key
from rjacgh.posterior import Posterior
from rjacgh.posterior.alleles import has_loh
from rjacgh.posterior.bases import autosomal_bases
from rjacgh.posterior.lattice import INTERVAL
from rjacgh.prepare import Signal

_COUNTS = ("hrd_loh", "hrd_tai", "hrd_lst", "hrd_sum")
_ENDINGS = ("", "_low", "_high")


def scar_columns(fit: Posterior) -> dict[str, float | int | None]:
    """The summary's: medians over the draws. The counts need all 22 human autosomes."""
    row: dict[str, float | int | None]
    row = {name + ending: None for name in ("fraction_loh", *_COUNTS) for ending in _ENDINGS}
    if (found := fit.interpretation.karyotypes) is None:
        return row
    signal, bases = fit.signal, autosomal_bases(fit.signal)
    shares = _core.totals(fit.draws, fit.draws.by_run(has_loh(found)), bases) / bases[-1]
    values = np.quantile(shares, (0.5, *INTERVAL)).clip(0, 1).tolist()
    if chromosomes := _autosomes(signal, fit.settings.build):
        each = _core.count_scars(fit.draws, found.states, (signal.start, signal.end), chromosomes)
        counts = np.column_stack([each, np.sum(each, axis=1)])
        values += np.quantile(counts, (0.5, *INTERVAL), axis=0, method="nearest").T.ravel().tolist()
    return row | dict(zip(row, values, strict=False))


def _autosomes(signal: Signal, build: str | None) -> list[tuple[int, ...]]:
    """The probes and the centromere of each, if the sample has all."""
    keys, offsets = [*map(chromosome_key, signal.chroms)], signal.offsets.tolist()
    known = CENTROMERES.get(signal.nearest_build(build) or "", {})
    if not known.keys() <= set(keys):
        return []
    return [(*offsets[i : i + 2], *known[key]) for i, key in enumerate(keys) if key in known]
