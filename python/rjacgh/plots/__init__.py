"""Figures, drawn with matplotlib (the extra ``plot``).

Each function returns its figure, and neither shows nor saves it.
"""

from rjacgh.plots.alleles import solutions
from rjacgh.plots.cohort import frequency, recurrent
from rjacgh.plots.maps import heatmap, sharing
from rjacgh.plots.model import models, states, staying, traces
from rjacgh.plots.patients import patient
from rjacgh.plots.reference import removed
from rjacgh.plots.sample import profile

__all__ = [
    "frequency",
    "heatmap",
    "models",
    "patient",
    "profile",
    "recurrent",
    "removed",
    "sharing",
    "solutions",
    "states",
    "staying",
    "traces",
]
