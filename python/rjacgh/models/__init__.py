"""One object per model. No other code starts a sampler, or asks which model it has."""

from rjacgh.models.base import Model, Progress
from rjacgh.models.draws import Draws
from rjacgh.models.paper import Cran, Paper
from rjacgh.models.robust import Robust
from rjacgh.prepare import Signal
from rjacgh.settings import Settings

__all__ = ["Draws", "Model", "Progress", "model_of"]

_BY_NAME: dict[str, type[Model]] = {"robust": Robust, "paper": Paper, "cran": Cran}


def model_of(signal: Signal, settings: Settings) -> Model:
    return _BY_NAME[settings.model](signal, settings)
