import numpy as np
import pytest

pytest.importorskip("scipy")

PATTERNS = np.kron([[1, 0, 0, 0], [0, -1, 0, 0], [0, 0, 1, 1]], np.full(10, 0.5))


def test_subgroups_are_found_and_counted(make_cohort):
    truth = [2, 0, 0, 1, 0, 1, 0, 1, 2]
    levels = PATTERNS[truth] + 0.5 * np.eye(9, 40, 5)
    found = make_cohort(levels).subgroups()
    assert found.table["subgroup"].to_list() == [i + 1 for i in truth]
    assert (found.table["stability"] == 1).all()
    assert np.array_equal(found.consensus, np.equal.outer(truth, truth))
    assert np.count_nonzero(np.diff([truth[int(name[1:])] for name in found.order])) == 2
    metrics = pytest.importorskip("sklearn.metrics")
    scaled = np.sign(levels) / np.sqrt((levels != 0).mean(axis=1, keepdims=True) + 0.02)
    widths = metrics.silhouette_samples(scaled, truth)
    assert found.table["silhouette"].to_numpy() == pytest.approx(widths, abs=1e-5)


def test_what_is_altered_counts_for_more_than_how_much(make_cohort):
    levels = np.zeros((8, 100))
    levels[:4, :10], levels[4:, 10:20] = 0.5, -0.5
    levels[0, 20:50], levels[4, 50:80] = 0.5, 0.5
    assert make_cohort(levels).subgroups(2).table["subgroup"].to_list() == [1] * 4 + [2] * 4


def test_a_doubtful_sample_is_unstable(make_cohort):
    samples = [*PATTERNS[[0, 0, 0, 1, 1, 1]], PATTERNS[[0, 0, 0, 1] * 10]]
    found = make_cohort(samples).subgroups(2, draws=40)
    assert found.table["stability"].to_list() == [1] * 6 + [0.75]
    assert found.consensus[6, [0, 3]].tolist() == [0.75, 0.25]


def test_identical_samples_are_one_subgroup(make_cohort):
    found = make_cohort(np.zeros((4, 10))).subgroups().table
    assert found.drop("sample").unique().rows() == [(1, 1, 0)]
