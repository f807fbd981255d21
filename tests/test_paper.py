"""Fits of ``model="paper"`` and ``"cran"``."""

import numpy as np
import pytest

import rjacgh
from rjacgh import hmm
from rjacgh.models.distances import scaled_gaps

TRUTH = np.repeat([0, 1, 0, -1, 0], [120, 60, 100, 40, 80])
Y = 0.6 * TRUTH + np.random.default_rng(1).normal(0, 0.15, len(TRUTH))
both = pytest.mark.parametrize("model", ["paper", "cran"])


def calls(fit):
    return fit.probes()["call"].replace_strict({"loss": -1, "normal": 0, "gain": 1}).to_numpy()


@both
def test_three_levels_are_found_at_any_thread_count(model):
    fit = rjacgh.fit(Y, model=model, threads=1)
    assert fit.draws.converged
    assert (calls(fit) != TRUTH).sum() <= 2
    assert fit.states()["mean"].to_list() == pytest.approx([-0.6, 0, 0.6], abs=0.07)
    assert (fit.states()["sd"].n_unique() == 1) == (model == "cran")
    assert fit.probes().equals(rjacgh.fit(Y, model=model, threads=2).probes())


@both
def test_each_draw_holds_its_own_likelihood_and_viterbi_path(model):
    rng = np.random.default_rng(2)
    y, chrom = np.where(rng.random(400) < 0.1, np.nan, Y), np.repeat([1, 2], [150, 250])
    fit = rjacgh.fit(
        y, chrom=chrom, pos=rng.integers(1, 99, 400).cumsum(), weight=rng.uniform(0.5, 2, 400),
        model=model, priors={"k": (0, 0, 1)},
    )  # fmt: skip
    draws, x = fit.draws, scaled_gaps(fit.model)[1:]
    assert (draws.k == 3).all()
    for draw in range(0, draws.n_draws, 40):
        exact = hmm.PaperModel(
            means=draws.levels.reshape(-1, 3)[draw],
            variances=draws.sds.reshape(-1, 3)[draw] ** 2,
            beta=draws.transition.reshape(-1, 3, 3)[draw],
        )
        given = {"chrom": chrom, "weight": fit.signal.weights}
        recorded = draws.trace("log_likelihood")[draw, 0]
        assert exact.log_likelihood(y, x, **given) == pytest.approx(recorded, abs=0.01)
        runs = slice(*draws.run_offsets[draw : draw + 2])
        path = np.repeat(draws.run_states[runs] % 3, np.diff(draws.run_ends[runs], prepend=0))
        assert (exact.viterbi(y, x, **given) == path).all()


@both
@pytest.mark.parametrize("absurd", [{50: 1e6}, {50: -1022}, {50: 1e300, 350: -1022}])
def test_absurd_values_change_no_other_call(model, absurd):
    y = Y.copy()
    y[list(absurd)] = list(absurd.values())
    assert np.delete(calls(rjacgh.fit(y, model=model)) != TRUTH, list(absurd)).sum() <= 4


@both
def test_probes_of_little_weight_follow_their_neighbours(model):
    y, weight = Y.copy(), np.ones(400)
    y[40:50], weight[40:50] = 0.6, 1e-3
    assert not calls(rjacgh.fit(y, weight=weight, model=model))[40:50].any()
    assert calls(rjacgh.fit(y, model=model))[40:50].all()


@both
@pytest.mark.parametrize("y", [[0.0], [0.0, 0.0], [0.0] * 50, [0, np.nan, 0]])
@pytest.mark.filterwarnings("ignore::rjacgh.ConvergenceWarning")
def test_values_without_any_spread_are_normal(model, y):
    fit = rjacgh.fit(y, model=model)
    assert np.isfinite(fit.draws.scalars).all()
    assert not calls(fit).any()


@pytest.mark.parametrize("kind", ["jitter", "one short gap"])
def test_a_nearly_regular_grid_keeps_its_markov_dependence(kind):
    gaps = np.full(400, 1000)
    if kind == "jitter":
        gaps += np.random.default_rng(3).integers(-10, 11, 400)
    else:
        gaps[200] = 10
    fit = rjacgh.fit(Y, pos=gaps.cumsum(), model="paper")
    assert scaled_gaps(fit.model)[1:].max() < 0.05
    assert (calls(fit) != TRUTH).sum() <= 2


@pytest.mark.filterwarnings("ignore::rjacgh.ConvergenceWarning")
def test_a_max_distance_under_the_usual_gap_is_warned_of():
    with pytest.warns(rjacgh.RjacghWarning, match="max_distance is 10,"):
        rjacgh.fit(Y, pos=np.arange(1, 401) * 1000, model="paper", max_distance=10, draws=4)


@both
def test_a_wholly_gained_chromosome_is_a_gain_when_fitted_alone(model):
    y, chrom = np.append(Y[:120], Y[120:180]), np.repeat([1, 2], [120, 60])
    assert (calls(rjacgh.fit(y, chrom=chrom, model=model, scope="chromosome")) == chrom - 1).all()


@both
def test_the_variance_cap_holds(model):
    fit = rjacgh.fit(Y, model=model, k_max=3, priors={"max_variance": 0.015})
    assert 0.014 < (fit.draws.sds**2).max() <= 0.015 + 1e-15
