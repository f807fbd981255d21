"""Running the R package: the arguments that it gets, its result, and what to do without it."""

import sys
import tempfile

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose

import rjacgh
from rjacgh.compat import RError, run_r
from rjacgh.compat.running import arguments_for, r_settings
from rjacgh.compat.session import call_r

STEPS = {"sigma.tau.mu": [0.02] * 3, "sigma.tau.sigma.2": [0.2] * 3, "sigma.tau.beta": [0.3] * 3}
SHORT = {
    "burn_in": 1500,
    "draws": 200,
    "k_max": 3,
    "r_arguments": {"jump.parameters": STEPS | {"tau.split.mu": 0.2}},
}


def test_options_take_r_names():
    table = pl.DataFrame(
        {
            "sample": "a",
            "chrom": ["chr9"] * 4 + ["X"] * 2,
            "start": [1, 21, 40, 101, 5, 8],
            "end": [10, 30, 50, 120, 9, 30],
            "log2": [0.1, 0.2, None, 0.3, 0.4, 0.5],
        }
    )
    options = {"priors": {"k": (1, 3), "level_sd": 2}, "equal_variance": False, "draws": 50}
    found = arguments_for(table, r_settings(options))
    assert {name: np.asarray(value).tolist() for name, value in found.items()} == {
        "y": [0.1, 0.2, 0.3, 0.4, 0.5],
        "Pos": [5, 25, 110, 7, 19],
        "Chrom": [1, 1, 1, 2, 2],
        "model": "Genome",
        "k.max": 2,
        "prob.k": [0.25, 0.75],
        "mu.beta": 2,
        "var.equal": False,
        "TOT": 50,
    }
    positions = arguments_for(table, r_settings({"distance": "end_to_start", "k_max": 2}))["Pos"]
    assert (np.diff(positions) - 1)[[0, 1, 3]].tolist() == [11, 71, 0]


@pytest.mark.parametrize(
    ("values", "options", "message"),
    [
        ([0.1, 0.2, 0.3], {}, "at least k_max"),
        ([0.5] * 9, {}, "not all equal"),
        (range(9), {"scope": "chromosome", "chrom": [1] * 8 + [2]}, "Chromosome 2 has 1 values"),
        (range(9), {"purity": 0.5}, "no counterpart in R"),
        (range(9), {"model": "robust"}, "no counterpart in R"),
        (range(9), {"r_arguments": {"TOT": 5}}, "but not 'TOT'"),
        (np.eye(9)[:, :2], {}, "Choose one with sample="),
    ],
)
def test_bad_input_never_reaches_r(values, options, message):
    with pytest.raises(rjacgh.InputError, match=message):
        run_r(np.array(values, float), **options)


def test_without_rpy2(monkeypatch, steps):
    monkeypatch.setitem(sys.modules, "rpy2", None)
    with pytest.raises(rjacgh.MissingExtraError, match="'r' extra"):
        run_r(steps())


def test_without_r(monkeypatch, steps, tmp_path):
    pytest.importorskip("rpy2")
    monkeypatch.delenv("R_HOME", raising=False)
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(rjacgh.MissingExtraError, match="R was not found"):
        run_r(steps())


def test_without_the_package(monkeypatch, rscript, steps, tmp_path):
    pytest.importorskip("rpy2")
    (tmp_path / "profile").write_text('assign(".lib.loc", character(), environment(.libPaths))\n')
    monkeypatch.setenv("R_PROFILE_USER", str(tmp_path / "profile"))
    with pytest.raises(rjacgh.MissingExtraError, match="does not have the package"):
        run_r(steps())


def test_values_cross_unchanged(r_package):
    given = {"m": np.arange(6.0).reshape(2, 3), "l": [None, ("é", 'a"b'), (True, False)]}
    back, corner = r_package("function(x) list(x, x$m[1, 3])", x=given)
    assert (back["m"] == given["m"]).all()
    assert corner.item() == 2
    assert [np.asarray(each).tolist() for each in back["l"]] == [None, ["é", 'a"b'], [1, 0]]


@pytest.mark.usefixtures("r_package")
@pytest.mark.parametrize(
    ("code", "message"), [('stop("no luck")', "no luck"), ('quit("no", 3)', "status 3")]
)
def test_a_failure_in_r_is_an_exception(code, message):
    with pytest.raises(RError, match=message):
        call_r(f"function() {code}")


@pytest.mark.usefixtures("r_package")
@pytest.mark.parametrize("scope", ["genome", "chromosome"])
def test_result_as_our_tables(steps, scope, tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    # R itself fails on each of these: a missing value, unsorted rows, and "chr9" fitted alone.
    probes = steps().with_columns(pl.when(pl.int_range(160) != 3).then("log2"))
    found = run_r(probes.reverse(), scope=scope, **SHORT)
    assert not list(tmp_path.iterdir())
    assert capfd.readouterr() == ("", "")
    table = found.probes()
    assert table[:, :5].equals(probes)
    truth = np.repeat(["normal", "gain", "normal", "loss", "normal"], [30, 25, 60, 20, 25]).tolist()
    assert table["call"].to_list() == [*truth[:3], None, *truth[4:]]
    assert (table["mean"] - steps(noise=0)["log2"]).abs().max() < 0.1
    assert found.segments()["n_probes"].to_list() == [29, 25, 35, 25, 20, 25]
    assert_allclose(found.models()["probability"].sum(), 1 + (scope == "chromosome"))
    assert set(found.states()["call"]) == {"loss", "normal", "gain"}


@pytest.mark.usefixtures("r_package")
def test_seed_and_labelling_reach_r(steps):
    first, again = (run_r(steps(), seed=5, single_state=s, **SHORT) for s in (False, True))
    assert first.states()["mean"].equals(again.states()["mean"])
    assert set(again.states()["p_gain"]) == {0, 1} != set(first.states()["p_gain"])
    wide = run_r(steps(), seed=6, window=10, **SHORT)
    assert set(wide.probes()["call"]) == {"normal"}
    assert not first.states()["mean"].equals(wide.states()["mean"])


@pytest.mark.usefixtures("r_package")
def test_a_grid_that_r_cannot_fit_is_explained(steps):
    position = np.append(np.arange(1, 160) * 1000, 159_500)
    with pytest.raises(RError, match="Set max_distance"):
        run_r(steps()["log2"], pos=position, **SHORT)
