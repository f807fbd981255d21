"""Transition matrices, likelihoods, paths and distances against those that R RJaCGH 2.0.4 gave."""

import json
from pathlib import Path

import numpy as np
import pytest

from rjacgh import Settings, _core, hmm
from rjacgh.compat.running import as_measured
from rjacgh.data.probes import to_probes
from rjacgh.models import model_of
from rjacgh.models.distances import scaled_gaps


def recorded(name, key="cases"):
    return json.loads((Path(__file__).parent / "reference" / f"{name}.json").read_text())[key]


def model(case):
    return hmm.PaperModel(
        means=case["mu"], variances=case["sigma2"], beta=case["beta"], initial=case["initial"]
    )


@pytest.fixture(params=_core.simd_levels())
def _every_level(request, monkeypatch):
    monkeypatch.setenv("RJACGH_SIMD", request.param)


@pytest.mark.usefixtures("_every_level")
class TestKernels:
    def test_transition_matrices(self):
        for case in recorded("qnh"):
            ours = hmm.PaperModel(means=range(case["k"]), variances=1, beta=case["beta"])
            assert np.abs(ours.transition_matrix(case["x"]) - case["Q"]).max() < 1e-12

    def test_log_likelihoods(self):
        for case in recorded("loglik"):
            assert abs(model(case).log_likelihood(case["y"], case["x"]) - case["loglik"]) < 1e-9

    def test_an_outlier_does_not_floor_the_likelihood_as_in_r(self):
        cases = recorded("loglik", "underflow_cases")
        ours = [model(case).log_likelihood(case["y"], case["x"]) for case in cases]
        assert ours == pytest.approx([-1117.482416850087, -19812.266416850096], abs=1e-9, rel=0)

    def test_viterbi_paths(self):
        for case in recorded("viterbi"):
            assert (model(case).viterbi(case["y"], case["x"]) + 1).tolist() == case["path"]


DISTANCES = {case["name"]: case for case in recorded("distances")}
# Where R fails, is wrong or follows a convention that loses the distances: x within chromosomes.
OURS = {
    "equal_spacing_max_dist": [999 / 5000] * 7,
    "nearly_equal_spacing": [0.001] * 6 + [0.002],
    "start_end_genome": np.array([170, 30, 1230, 60, 4870, 1, 589, 1, 854]) / 4870,
    "max_dist_below_median_gap": [0, 1, 1, 1, 9 / 20, 1, 6 / 20],
}
LIKE = {
    "start_end_chrom_absolute": "start_end_chrom_relative",
    "dist_genome": "dist_chrom",
    "chrom_named_chromosomes": "chrom_relative_pos",
}


@pytest.mark.parametrize("name", DISTANCES)
def test_scaled_distances(name):
    given = DISTANCES[name]["input"]
    start = np.cumsum([1, *given["Dist"]]) if "Dist" in given else given.get("Pos")
    start = given.get("Start", start)
    settings = Settings(
        model="cran",
        scope="chromosome" if given["model"] == "Chrom" else "genome",
        distance="end_to_start" if given.keys() & {"Dist", "Start"} else "midpoints",
        max_distance=given.get("max.dist"),
    )
    chrom = np.array(given.get("Chrom", [1] * len(start)))
    table = to_probes(np.zeros(len(start)), chrom=chrom, start=start, end=given.get("End", start))
    inside = chrom[1:] == chrom[:-1]
    x = scaled_gaps(model_of(as_measured(table, settings), settings))[1:][inside]
    assert (name in OURS | LIKE) == (DISTANCES[name]["status"] != "agree"), (
        "only R's defects and conventions may differ"
    )
    if name in OURS:
        expected = OURS[name]
    else:
        expected = np.array(DISTANCES[LIKE.get(name, name)]["x"])[:-1][inside]
    assert np.abs(x - expected).max() < 1e-12
