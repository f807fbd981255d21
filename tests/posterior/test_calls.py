import numpy as np
import pytest

import rjacgh

LEVELS = [-0.5, 0.0, 0.5]


def test_calls_keep_the_expected_share_of_errors_under_the_rate(fit_of):
    gained = np.array([100, 100, 90, 60, 60, 30, 10, 0])
    fit = fit_of(1 + (np.arange(100)[:, None] < gained), LEVELS)
    expected = [0, 0, 0.1 / 3, 0.9 / 5, 0.9 / 5, 1.6 / 6, 2.5 / 7, 3.5 / 8]
    assert fit.calls()["q_value"].to_list() == pytest.approx(expected)
    counts = [(fit.calls(fdr=fdr)["call"] == "gain").sum() for fdr in (0.01, 0.05, 0.15, 0.2, 1)]
    assert counts == [2, 3, 3, 5, 6]
    assert (fit.calls(fdr=1, min_probability=0)["call"] == "gain").sum() == 7


def test_fraction_altered_weighs_by_length_and_leaves_out_x(fit_of):
    chrom, pos = np.repeat([1, 2, 23], 4), [100, 200, 300, 400, 100, 200, 500, 600, 1, 2, 3, 4]
    paths = [[0] * 4 + [1] * 4 + [2] * 4, [1] * 4 + [2] * 4 + [2] * 4]
    found = fit_of(paths * 50, LEVELS, chrom=chrom, pos=pos, build="hg19").fraction_altered()
    assert found["alteration"].to_list() == ["any", "loss", "gain"]
    assert found.row(0)[2:] == pytest.approx((0.5, 0.4, 0.6))
    assert found["fraction"].to_list() == pytest.approx([0.5, 0.2, 0.3])


def test_a_lone_probe_with_a_state_of_its_own_is_a_candidate(fit_of):
    lone, none = [1, 0, 1, 1, 2, 2, 1, 1, 2], [1, 1, 1, 1, 2, 2, 1, 1, 2]
    found = fit_of([lone, lone, lone, none], LEVELS).single_clones()
    assert found.select("start", "direction", "probability", "shift").rows() == [
        (200, "loss", 0.75, -0.5),
        (900, "gain", 1.0, 0.5),
    ]


def test_outliers_are_candidates_and_short_events_are_not():
    values = np.random.default_rng(1).normal(0, 0.1, 600)
    values[[50, 400]] = -1.5, 2
    values[200:205] += 1
    found = rjacgh.fit({"log2": values, "probe": [f"p{i}" for i in range(600)]}).single_clones()
    assert found["probe"].to_list() == ["p50", "p400"]
    assert found.select("start", "direction").rows() == [(51, "loss"), (401, "gain")]
