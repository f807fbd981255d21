import pytest

import rjacgh
from rjacgh import InputError, Settings

BAND = [{"window": 2}, {"normal_reference": 0.1}, {"single_state": True}]
PRIORS = {"level_gap": 0.1, "noise_sd": 1, "outlier_odds": 9, "max_correlation": 0, "redraws": 5}
DISTANCE_AND_VARIANCE = [
    {"max_distance": 9},
    {"equal_variance": False},
    {"priors": {"max_variance": 1}},
]
THRESHOLD = [{"min_shift": 0.2}, {"baseline": 0}, {"relative": True, "scope": "chromosome"}]
APPLIES = [
    *((options, {"cran"}) for options in BAND),
    *(({"priors": {name: value}}, {"robust"}) for name, value in PRIORS.items()),
    *((options, {"paper", "cran"}) for options in DISTANCE_AND_VARIANCE),
    *((options, {"robust", "paper"}) for options in THRESHOLD),
]


@pytest.mark.parametrize(
    ("options", "models"),
    APPLIES,
    ids=lambda given: str(given if isinstance(given, dict) else sorted(given)),
)
def test_an_option_of_another_model_is_refused(options, models):
    for model in models:
        assert Settings(model=model, **options) != Settings(model=model)
    for model in {"robust", "paper", "cran"} - models:
        with pytest.raises(InputError, match=f"does not apply to the model '{model}'"):
            Settings(model=model, **options)


def test_relabelling_refuses_them_too():
    with pytest.raises(InputError, match="window does not apply"):
        rjacgh.fit([0.0] * 20).relabel(window=2)
