"""Many samples: `fit_cohort` fits them, and `load` opens what was saved."""

import os
from pathlib import Path
from typing import Any

from rjacgh import store
from rjacgh.fitting import fit
from rjacgh.probes import distinct, to_probes


def fit_cohort(data: Any, **options: Any) -> Any:
    """Fit every sample of a table."""
    from rjacgh.cohort import Cohort

    probes = to_probes(data)
    return Cohort(
        {name: fit(probes, sample=name, **options) for name in distinct(probes["sample"])}
    )


def load(path: str | os.PathLike[str]) -> Any:
    """Open a saved fit, or the folder of a run."""
    if not Path(path).is_dir():
        return store.load(path)
    from rjacgh.cohort import Cohort

    fits = map(store.load, sorted(Path(path).glob(f"fits/*{store.SUFFIX}")))
    return Cohort({each.sample: each for each in fits})
