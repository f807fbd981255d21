import numpy as np
import pytest

import rjacgh


def summary(noise=0.1, wave=0.0, outliers=0.0):
    rng = np.random.default_rng(1)
    values = np.repeat([0, 0.6, 0, -0.7], [1200, 200, 400, 200]) + rng.normal(0, noise, 2000)
    values += wave * np.sin(np.arange(2000) / 6)
    values += (rng.random(2000) < outliers) * rng.choice([-1, 1], 2000) * rng.uniform(1, 4, 2000)
    return rjacgh.fit(values, burn_in=100, draws=50, chains=2).summary()


def test_a_clean_sample_with_real_events_is_fine():
    found = summary(outliers=0.01)
    assert found["noise"] == pytest.approx(0.1, abs=0.01)
    assert found["waviness"] < 0.025
    assert found["outlier_share"] == pytest.approx(0.01, abs=0.007)
    assert (found["quality"], found["quality_reason"]) == ("ok", None)


@pytest.mark.parametrize(
    ("fault", "reason"),
    [({"noise": 0.6}, "noise"), ({"wave": 0.25}, "waviness"), ({"outliers": 0.2}, "outlier_share")],
)
def test_a_poor_sample_is_flagged_with_the_reason(fault, reason):
    found = summary(**fault)
    assert found["quality"] == "poor"
    assert reason in found["quality_reason"]
