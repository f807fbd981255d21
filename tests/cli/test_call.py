import argparse
import dataclasses
import subprocess
import sys

import pytest

import rjacgh
from rjacgh.cli import COMMANDS, fit_options, main


@pytest.fixture(autouse=True)
def tumour(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rjacgh.simulate_tumour(200).write_csv("t.csv")


def test_version_and_help(capsys):
    assert main(["--version"]) == 0
    assert capsys.readouterr().out == f"rjacgh {rjacgh.__version__}\n"
    assert main(["--help"]) == 0
    assert "exit status" in capsys.readouterr().out
    for command in COMMANDS:
        assert main([command, "--help"]) == 0
        assert capsys.readouterr().out.count(f"rjacgh {command}") > 1, "lacks an example"


def test_every_setting_has_an_option_with_its_help():
    parser = argparse.ArgumentParser()
    fit_options.add_fit_options(parser)
    helps = {action.dest: action.help for action in parser._actions}
    for field in dataclasses.fields(rjacgh.Settings):
        text = helps["prior" if field.name == "priors" else field.name]
        assert text and not text.startswith("Default"), field.name


def test_options_reach_the_fit(capsys):
    words = "call t.csv -o out --seed 7 --sex Male --covariate copies --prior k=1,2 --sample mine"
    assert (
        main([*words.split(), "--prior", "level-sd=2", "--no-equal-variance", "--model=cran"]) == 0
    )
    assert rjacgh.load("out/fits/mine.rjacgh").settings == rjacgh.Settings(
        model="cran", seed=7, sex="male", covariates=["copies"], equal_variance=False,
        priors={"k": [1, 2], "level_sd": 2},
    )  # fmt: skip
    assert capsys.readouterr().out == ""


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        ("", 2, "required"),
        ("call t.csv", 2, "--output"),
        ("call -o out", 2, "no input"),
        ("call nothing.csv -o out", 2, "no such file"),
        ("call t.csv nothing.csv -o out", 1, "nothing.csv: cannot be read"),
        ("call t.csv -o t.csv", 2, "is an input"),
        ("call t.csv -o t.csv/out", 1, "Not a directory"),
        ("call t.csv -o out --purity 60", 2, "purity is 60"),
        ("call t.csv -o out --window 2", 2, "window does not apply to the model 'robust'"),
        ("call t.csv -o out --threads 0", 2, "threads is 0"),
        ("call t.csv -o out --prior sd=1", 2, "no option 'sd'"),
    ],
)
def test_errors_have_a_status_and_no_traceback(capsys, words, status, message):
    assert main(words.split()) == status
    errors = capsys.readouterr().err
    assert message in errors and "Traceback" not in errors


def test_a_fault_shows_its_traceback_only_on_request(monkeypatch, capsys):
    monkeypatch.setattr("rjacgh.cli.call.Plan", lambda *_: 1 / 0)
    for flags in ([], ["--verbose"]):
        assert main(["call", "t.csv", "-o", "out", *flags]) == 70
        assert ("Traceback" in capsys.readouterr().err) == bool(flags)


@pytest.mark.parametrize(
    ("flags", "module", "extra"),
    [(["--report"], "plotly", "report"), (["--scheduler", "127.0.0.1:1"], "distributed", "dask")],
)
def test_a_missing_extra_is_named_before_fitting(
    monkeypatch, capsys, tmp_path, flags, module, extra
):
    monkeypatch.setitem(sys.modules, module, None)
    assert main(["call", "t.csv", "-o", "out", *flags]) == 2
    assert f"[{extra}]" in capsys.readouterr().err and not (tmp_path / "out").exists()


def test_call_imports_no_extra():
    command = [sys.executable, "-X", "importtime", "-m", "rjacgh", "call", "t.csv", "-o", "out"]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stderr.splitlines()
    loaded = {line.rpartition("|")[2].strip() for line in lines}
    assert "polars" in loaded
    assert not loaded & {"scipy", "matplotlib", "plotly", "pandas", "distributed", "tqdm"}


def test_the_demo_ends_with_a_report_and_can_be_repeated(capsys, tmp_path):
    pytest.importorskip("plotly")
    assert main(["demo"]) == main(["demo"]) == 0
    said = capsys.readouterr().out
    assert all(part in said for part in ("simulated", "Purity 0.6", "ERBB2 (1", "truth at 99."))
    assert (tmp_path / "rjacgh-demo/report.html").stat().st_size > 100_000


def test_the_demo_spares_other_results():
    assert main(["call", "t.csv", "-o", "out"]) == 0
    assert main(["demo", "-o", "out"]) == 2
    assert rjacgh.load("out")["tumour"].table.height == 200
