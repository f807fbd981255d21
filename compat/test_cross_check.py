"""`cross_check` and `rjacgh validate`: agreement, R's defects, and faults planted on our side."""

import dataclasses

import numpy as np
import polars as pl
import pytest

import rjacgh
from rjacgh import fitting, hmm
from rjacgh.cli import main
from rjacgh.compat import checks, cross_check, validation

SHORT = {"r_sweeps": 1000, "k_max": 3}


def verdicts(result):
    return dict(result.table["check", "verdict"].iter_rows())


@pytest.fixture(scope="module")
def recorded(r_package):
    """`cross_check` on a named data set, for which R runs only the first time."""
    runs, real = {}, validation.fit_in_r

    def check(name, probes, **options):
        def once(table, settings, extra):
            key = name, bool(extra)
            if key not in runs:
                runs[key] = real(table, settings, extra)
            return runs[key]

        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(validation, "fit_in_r", once)
            return cross_check(probes, **SHORT, **options)

    return check


def test_the_two_agree(recorded, steps):
    result = recorded("steps", steps())
    found = verdicts(result)
    assert result.passed, str(result)
    assert found.pop("CPU seconds") is None
    for name in ("levels", "variances", "beta"):
        assert found.pop(f"{name} at k = 3") in ("agree", "noise")
    assert set(found.values()) == {"agree"}
    assert "RJaCGH 2.0.4" in repr(result)


def _wrapped(patch, owner, name, change):
    real = getattr(owner, name)
    patch.setattr(owner, name, lambda *given: change(real(*given)))


def _shifted(fit):
    draws = dataclasses.replace(fit.draws, levels=fit.draws.levels + 0.02)
    return dataclasses.replace(fit, draws=draws)


@pytest.mark.parametrize(
    ("check", "fault"),
    [
        ("log-likelihood", (hmm.PaperModel, "log_likelihood", lambda value: value + 1e-6)),
        ("Viterbi paths", (hmm.PaperModel, "viterbi", lambda path: np.roll(path, 1))),
        ("distances", (checks, "scaled_gaps", lambda x: x**1.001)),
        ("levels at k = 3", (validation, "fit_signal", _shifted)),
        (
            "calls",
            (fitting, "interpret", lambda i: dataclasses.replace(i, loss=i.gain, gain=i.loss)),
        ),
    ],
)
def test_a_fault_of_ours_is_not_explained_away(recorded, steps, monkeypatch, check, fault):
    recorded("steps", steps())
    _wrapped(monkeypatch, *fault)
    result = recorded("steps", steps())
    assert verdicts(result)[check] == "differ"
    assert not result.passed


def test_too_few_states_in_r_are_put_down_to_r(r_package, steps, monkeypatch):
    real = validation.fit_in_r

    def stuck(table, settings, extra):
        priors = settings.priors if extra else rjacgh.Priors(k=(0, 1, 0))
        return real(table, dataclasses.replace(settings, priors=priors), extra)

    monkeypatch.setattr(validation, "fit_in_r", stuck)
    result = cross_check(steps(), **SHORT)
    assert verdicts(result)["calls"] == verdicts(result)["number of states"] == "R defect"
    assert result.passed, str(result)


def test_a_grid_with_sex_chromosomes(recorded, steps):
    # R alone fails on this grid, whose last bins are short.
    start = np.concatenate([np.arange(90), np.arange(70)]) * 1000 + 1
    probes = steps().with_columns(
        pl.col("chrom").replace("chr11", "chrX"),
        start=start,
        end=start + np.where(np.isin(np.arange(160), [89, 159]), 300, 999),
    )
    result = recorded("grid", probes)
    assert result.passed, str(result)
    assert verdicts(result)["calls"] == verdicts(result)["distances"] == "agree"


def test_the_command(r_package, steps, tmp_path, capsys):
    pl.concat([steps(), steps(2, "b")]).write_csv(tmp_path / "in.csv")
    options = ["--sample", "b", "--chrom", "9", "--r-sweeps", "500", "--k-max", "2", "-o"]
    assert main(["validate", str(tmp_path / "in.csv"), *options, str(tmp_path / "out.tsv")]) == 0
    assert "'b', 90 probes" in capsys.readouterr().out
    table = pl.read_csv(tmp_path / "out.tsv", separator="\t", null_values="NA")
    assert table.filter(check="calls")["ours", "r"].row(0) == pytest.approx((25 / 90, 25 / 90))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("", "Choose one with --sample"),
        ("--sample a --chrom 4", "no chromosome '4'"),
        ("--sample a --r-sweeps 0", "from 100 to"),
        ("--sample a -o in.csv", "is an input"),
    ],
)
def test_the_command_refuses(steps, tmp_path, capsys, monkeypatch, options, message):
    monkeypatch.chdir(tmp_path)
    pl.concat([steps(), steps(2, "b")]).write_csv("in.csv")
    assert main(["validate", "in.csv", *options.split()]) == 2
    assert message in capsys.readouterr().err


def test_underflow_is_put_down_to_r(recorded, steps):
    # Three states cannot reach all these outliers, and the cap stops the variance from doing so.
    probes = steps(height=0)
    probes = probes.with_columns(probes["log2"].clone().scatter([20, 60, 100], [9.9, -4.9, 4.9]))
    result = recorded("outliers", probes, priors={"max_variance": 0.002})
    assert result.passed, str(result)
    assert verdicts(result)["log-likelihood"] == "R defect"
