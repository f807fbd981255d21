"""Bayesian DNA copy-number calling: the probability that a probe, gene or region is altered."""

import importlib
from typing import TYPE_CHECKING, Any

from rjacgh._core import __version__
from rjacgh._util import fork as _fork  # noqa: F401  It notes which process this is.
from rjacgh.errors import (
    ConvergenceWarning,
    InputError,
    MissingExtraError,
    RjacghError,
    RjacghWarning,
)
from rjacgh.settings import Priors, Settings

if TYPE_CHECKING:
    from rjacgh.batch import fit_cohort, fit_patient, load
    from rjacgh.cohort import Cohort
    from rjacgh.cohort.patient import Patient
    from rjacgh.data.simulate import simulate_tumour
    from rjacgh.fitting import fit
    from rjacgh.fitting.result import Fit
    from rjacgh.prepare.counts import read
    from rjacgh.references import Reference, build_reference

__all__ = [
    "Cohort",
    "ConvergenceWarning",
    "Fit",
    "InputError",
    "MissingExtraError",
    "Patient",
    "Priors",
    "Reference",
    "RjacghError",
    "RjacghWarning",
    "Settings",
    "__version__",
    "build_reference",
    "fit",
    "fit_cohort",
    "fit_patient",
    "load",
    "read",
    "simulate_tumour",
]
_HOMES = {
    "read": "prepare.counts",
    "fit_cohort": "batch",
    "fit_patient": "batch",
    "Patient": "cohort.patient",
    "load": "batch",
    "Reference": "references",
    "build_reference": "references",
    "Cohort": "cohort",
    "fit": "fitting",
    "Fit": "fitting.result",
    "simulate_tumour": "data.simulate",
}


def __getattr__(name: str) -> Any:
    """Import the rest on first use, to keep start-up short."""
    if name in _HOMES:
        globals()[name] = getattr(importlib.import_module(f"rjacgh.{_HOMES[name]}"), name)
        return globals()[name]
    if name in ("compat", "hmm", "plots", "report"):
        return importlib.import_module(f"rjacgh.{name}")
    raise AttributeError(f"module 'rjacgh' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
