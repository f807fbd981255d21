"""Labels and posteriors of ``model="cran"`` against those that R RJaCGH 2.0.4 gave."""

import json
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import rjacgh
from rjacgh import _core
from rjacgh.compat.running import as_measured
from rjacgh.data.probes import to_probes
from rjacgh.models import model_of
from rjacgh.posterior.interpretation import interpret

REFERENCE = Path(__file__).parent / "reference"
FITS = json.loads((REFERENCE / "labels.json").read_text())["fits"]
DATASETS = json.loads((REFERENCE / "posterior.json").read_text())["datasets"]
NAMES = ["Loss", "Normal", "Gain"]


def tail_shares(means, variances, y, settings):
    """Loss, normal and gain of each state, in one draw that has these states."""
    draw = SimpleNamespace(
        run_offsets=np.array([0, 1], np.uint64),
        run_ends=np.array([len(y)], np.uint32),
        run_states=np.zeros(1, np.uint32),
        state_offsets=np.array([0, len(means)], np.uint32),
        levels=np.atleast_1d(means),
        sds=np.sqrt(variances),
        run_rows=np.zeros(1, np.uint32),
        run_levels=None,
        thresholds=None,
    )
    found = interpret(model_of(as_measured(to_probes(y), settings), settings), draw)
    return np.column_stack([found.loss, 1 - found.loss - found.gain, found.gain])


@pytest.mark.parametrize("case", FITS)
def test_labels_and_model_averaging(case):
    weights = np.array(case["k_counts"]) / sum(case["k_counts"])
    for labelling in case["labelings"]:
        options = {name: labelling[name] for name in ("normal_reference", "window", "single_state")}
        settings, averaged = rjacgh.Settings(model="cran", **options), 0
        for at_k, expected in zip(case["per_k"], labelling["state_labels"], strict=True):
            medians = (np.array(at_k[name], float) for name in ("mu_median", "sigma2_median"))
            shares = tail_shares(*medians, case["y"], settings)
            assert np.abs(shares - expected["probs"]).max() < 1e-12
            names = [name.partition("-")[0] for name in expected["names"]]
            assert [NAMES[i] for i in shares.argmax(axis=1)] == names
            if at_k["k"] == weights.argmax() + 1:
                likeliest = np.argmax(at_k["prob_states"], axis=1)
                calls = [NAMES[i] for i in shares.argmax(axis=1)[likeliest]]
                assert calls == labelling["modal_k_calls"]
            averaged += weights[at_k["k"] - 1] * np.array(at_k["prob_states"]) @ shares
        assert np.abs(averaged - labelling["model_averaging_probs"]).max() < 1e-12
        assert [NAMES[i] for i in averaged.argmax(axis=1)] == labelling["model_averaging_calls"]


@pytest.mark.parametrize("case", FITS)
def test_smoothed_means(case):
    n, smoothed = len(case["y"]), 0
    for at_k in case["per_k"]:
        # Paths with the recorded number of visits to each state, as a run for each probe.
        count = at_k["n_draws"]
        visits = np.rint(count * np.array(at_k["prob_states"])).cumsum(axis=1)
        states = (np.arange(count)[:, None, None] >= visits).sum(axis=2)
        paths = SimpleNamespace(
            run_offsets=np.arange(0, count * n + 1, n, dtype=np.uint64),
            run_ends=np.tile(np.arange(1, n + 1, dtype=np.uint32), count),
            run_states=states.ravel().astype(np.uint32),
            run_rows=states.ravel().astype(np.uint32),
        )
        weight = case["k_counts"][at_k["k"] - 1] / sum(case["k_counts"])
        smoothed += weight * _core.average(paths, np.array(at_k["mu_mean"], float), 0, count)
    assert np.abs(smoothed - case["smooth_means"]).max() < 1e-12


@pytest.mark.parametrize("case", FITS)
def test_a_fit_averages_over_k_by_the_recorded_formulas(case):
    fit = rjacgh.fit(case["y"], chrom=case["chrom"], pos=case["pos"], model="cran", window=0.7)
    draws, averaged = fit.draws, 0
    for k, weight in fit.models().iter_rows():
        rows = draws.state_offsets[:-1][draws.k.ravel() == k][:, None] + np.arange(k)
        medians = np.median(draws.levels[rows], axis=0), np.median(draws.sds[rows] ** 2, axis=0)
        states = rjacgh.hmm.state_probabilities(fit, k).to_numpy()[:, 3:].astype(float)
        averaged += weight * states @ tail_shares(*medians, case["y"], fit.settings)
    ours = fit.probes().select("p_loss", "p_normal", "p_gain").to_numpy()
    assert np.abs(ours - averaged).max() < 1e-12


@pytest.mark.parametrize("data", DATASETS, ids=lambda data: data["name"])
def test_posterior(data):
    fit = rjacgh.fit(
        data["y"], chrom=data["chrom"], pos=data["pos"], model="cran", k_max=data["k_max"],
        equal_variance=data["var_equal"], burn_in=200, draws=1500,
    )  # fmt: skip
    draws = fit.draws
    k = draws.k.ravel()
    assert (k == 3).mean() > 0.9
    rows = draws.state_offsets[:-1][k == 3][:, None] + np.arange(3)
    entries = (np.cumsum(k**2) - k**2)[k == 3][:, None] + np.arange(9)
    samples = {
        "mu": draws.levels[rows],
        "sigma2": draws.sds[rows] ** 2,
        "beta": draws.transition[entries],
    }
    probes = fit.probes()
    for run in data["runs"]:
        for name, sample in samples.items():
            mean, sd = (np.ravel(run[name][field]) for field in ("mean", "sd"))
            assert (np.abs(sample.mean(axis=0) - mean) <= 0.25 * sd).all(), name
            assert (np.abs(sample.std(axis=0) - sd) <= 0.2 * sd).all(), name
        ours = probes.select("p_loss", "p_normal", "p_gain").to_numpy()
        errors = np.abs(ours - run["model_averaging_probs"])
        assert errors.max() < 0.06
        assert errors.mean() < 0.002
        assert np.abs(probes["mean"].to_numpy() - run["smooth_means"]).max() < 0.05


def test_eight_probes_give_the_posterior_of_k_that_direct_integration_gives():
    fit = rjacgh.fit(
        [-0.2, 0.1, 0.3, -0.1, 0.5, 0.35, 0, 0.15], pos=[1, 12, 33, 134, 165, 176, 237, 258],
        model="cran", k_max=5, draws=15_000,
    )  # fmt: skip
    k = fit.draws.k.reshape(40, -1)
    batches = np.array([(k == size).mean(axis=1) for size in range(1, 6)])
    # The recorded values have a standard error of at most 0.002.
    error = np.hypot(batches.std(axis=1, ddof=1) / np.sqrt(40), 0.002)
    assert error.max() < 0.006
    assert (np.abs(batches.mean(axis=1) - [0.348, 0.239, 0.173, 0.133, 0.107]) < 3 * error).all()
