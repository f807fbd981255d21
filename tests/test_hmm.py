"""The public models at given parameters."""

import itertools

import numpy as np
import pytest

import rjacgh
from rjacgh import InputError, hmm

PAPER = {
    "means": [-0.5, 0, 0.6],
    "variances": [0.04, 0.02, 0.09],
    "beta": [[0, 2, 3], [4, 0, 1], [2.5, 1.5, 0]],
    "initial": [0.2, 0.8, 0],
}
ROBUST = {"means": [-0.5, 0, 0.6], "sds": [0.2, 0.1, 0.3], "rate": 0.4, "shares": [0.2, 0.5, 0.3]}
MODELS = [hmm.PaperModel(**PAPER), hmm.RobustModel(**ROBUST, correlation=0.6, reach=2)]


def test_the_likelihood_and_the_path_match_enumeration():
    model = MODELS[0]
    y, weight = np.array([0.7, -0.4, np.nan, 0.1, 0.5, 9]), np.array([1, 2, 1, 0.5, 1, 0])
    x, chrom = [0.1, 0.9, 7, 0, 1], list("aaabbb")
    variances = model.variances / np.maximum(weight, 1e-9)[:, None]
    densities = np.exp(-((y[:, None] - model.means) ** 2) / (2 * variances))
    densities /= np.sqrt(2 * np.pi * variances)
    densities[[2, 5]] = 1
    steps = model.transition_matrix([0, 0.1, 0.9, 0, 0, 1])
    steps[[0, 3]] = model.initial
    paths = np.array(list(itertools.product(range(3), repeat=6)))
    t = np.arange(6)
    joint = (steps[t, np.roll(paths, 1, axis=1), paths] * densities[t, paths]).prod(axis=1)
    given = {"chrom": chrom, "weight": weight}
    assert model.log_likelihood(y, x, **given) == pytest.approx(np.log(joint.sum()), abs=1e-12)
    assert model.viterbi(y, x, **given).tolist() == paths[joint.argmax()].tolist()


def test_an_absurd_value_has_its_exact_likelihood():
    model = hmm.PaperModel(means=[0, 1], variances=1, beta=np.zeros((2, 2)))
    expected = np.log(0.5) - 0.5 * np.log(2 * np.pi) - 0.5 * (1e6 - 1) ** 2
    assert model.log_likelihood([1e6]) == pytest.approx(expected, rel=1e-14)


def test_redraws_compose_over_distance_and_end_in_the_shares():
    q = MODELS[1].transition_matrix
    assert np.allclose(q(1) @ q(2), q(3))
    assert np.allclose(q([0, 1e9]), [np.eye(3), [ROBUST["shares"]] * 3])
    assert q(1)[0, 1] == pytest.approx(0.5 * (1 - np.exp(-0.4)))


@pytest.mark.parametrize("model", MODELS)
def test_simulation_follows_the_transition_matrix_and_the_states(model):
    n = 100_001
    distances = np.resize([0.1, 0.8], n - 1)
    table = model.simulate(n, distances, first=2, seed=3)
    states, y = table["state"].to_numpy(), table["log2"].to_numpy()
    assert states[0] == 2
    assert table.equals(model.simulate(n, distances, first=2, seed=3))
    for distance, i in itertools.product([0.1, 0.8], range(3)):
        after = states[1:][(distances == distance) & (states[:-1] == i)]
        q = model.transition_matrix(distance)[i]
        error = np.sqrt(q * (1 - q) / len(after))
        assert (np.abs(np.bincount(after) / len(after) - q) < 4 * error).all()
    sds = np.sqrt(model.variances) if model is MODELS[0] else model.sds
    # Every tenth residual is as good as independent.
    scores = ((y - model.means[states]) / sds[states])[::10]
    assert abs(scores.mean()) < 4 / np.sqrt(len(scores))
    assert abs(scores.var() - 1) < 4 * np.sqrt(2 / len(scores))


def test_robust_noise_is_correlated_by_distance_and_has_outliers():
    n, given = 50_000, {"means": 0, "sds": 0.1, "rate": 0}
    y = hmm.RobustModel(**given, correlation=0.8, reach=3).simulate(n, 1)["log2"].to_numpy()
    for lag in (1, 3):
        assert abs(np.corrcoef(y[lag:], y[:-lag])[0, 1] - 0.6**lag) < 6 / np.sqrt(n)
    table = hmm.RobustModel(**given, outlier_rate=0.1).simulate(n)
    assert abs(table["outlier"].mean() - 0.1) < 4 * np.sqrt(0.09 / n)
    beyond = table.filter("outlier")["log2"].abs() > 0.5
    assert abs(beyond.mean() - 0.5) < 4 * np.sqrt(0.25 / len(beyond))


@pytest.mark.parametrize(("scope", "chrom"), [("genome", None), ("chromosome", "2")])
def test_state_probabilities_average_to_the_smoothed_means(scope, chrom):
    y = np.tile(np.repeat([0, 0.8], 30), 2) + np.random.default_rng(1).normal(0, 0.1, 120)
    fit = rjacgh.fit(y, chrom=np.repeat([1, 2], 60), model="cran", scope=scope)
    table = hmm.state_probabilities(fit, chrom=chrom)
    assert table.columns == ["chrom", "start", "end", "state_1", "state_2"]
    assert table.height == (60 if chrom else 120)
    assert np.allclose(table["state_1"] + table["state_2"], 1)
    assert np.abs(0.8 * table["state_2"] - fit.probes()["mean"][-table.height :]).max() < 0.1
    with pytest.raises(InputError, match="No draw has 9 states"):
        hmm.state_probabilities(fit, 9, chrom=chrom)
    with pytest.raises(InputError, match="choose one of 1, 2"):
        hmm.state_probabilities(fit, chrom="X")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: hmm.PaperModel(**PAPER | {"variances": [1, 0, 1]}), "variances holds 0"),
        (lambda: hmm.PaperModel(**PAPER | {"beta": np.ones((3, 3))}), "diagonal"),
        (lambda: hmm.PaperModel(**PAPER | {"beta": [0, 1]}), "beta has the shape"),
        (lambda: hmm.PaperModel(**PAPER | {"means": ["a"]}), "means must hold numbers"),
        (lambda: hmm.PaperModel(**PAPER | {"initial": [1, 1, 1]}), "adds up to 3"),
        (lambda: hmm.RobustModel(**ROBUST | {"rate": np.nan}), "rate holds nan"),
        (lambda: MODELS[0].transition_matrix(5000), "from 0 to 1"),
        (lambda: MODELS[0].log_likelihood([0, 1], [0.5, 0.5]), "distances has the shape"),
        (lambda: MODELS[0].log_likelihood([0, 1], [2]), "distances holds 2"),
        (lambda: MODELS[0].viterbi([]), "y has the shape"),
        (lambda: MODELS[0].viterbi([np.nan]), "no probe has a usable value"),
        (lambda: MODELS[0].simulate(0), "n is 0"),
        (lambda: MODELS[1].simulate(5, first=3), "first is 3"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(InputError, match=message):
        call()


def test_the_default_likelihood_sums_over_paths():
    model, y = hmm.RobustModel(**ROBUST), np.array([0.1, -0.05, 0.5, 0.7, 0.0])
    gaps = np.array([1, 2, 1, 8])
    densities = np.exp(-0.5 * ((y[:, None] - model.means) / model.sds) ** 2)
    densities /= model.sds * np.sqrt(2 * np.pi)
    steps = model.transition_matrix(gaps)
    weights = {
        path: model.shares[path[0]]
        * densities[range(5), path].prod()
        * steps[range(4), path[:-1], path[1:]].prod()
        for path in itertools.product(range(3), repeat=5)
    }
    assert model.log_likelihood(y, gaps) == pytest.approx(np.log(sum(weights.values())), abs=1e-12)
    assert tuple(model.viterbi(y, gaps)) == max(weights, key=weights.get)


def test_the_default_likelihood_is_highest_at_the_parameters_that_made_the_values():
    given = ROBUST | {"rate": 0.02, "correlation": 0.6, "reach": 2, "outlier_rate": 0.05}
    table = hmm.RobustModel(**given).simulate(20_000)
    best = hmm.RobustModel(**given).log_likelihood(table["log2"])
    for name in ("rate", "correlation", "outlier_rate"):
        for factor in (0.7, 1.4):
            other = hmm.RobustModel(**given | {name: factor * given[name]})
            assert other.log_likelihood(table["log2"]) < best
    assert (
        hmm.RobustModel(**given).viterbi(table["log2"]) == table["state"].to_numpy()
    ).mean() > 0.95
