"""No command destroys a file, and none takes the machine's limits for a fault of its own."""

import os
import subprocess
import sys

import polars as pl
import pytest

import rjacgh
from rjacgh.cli import main


@pytest.fixture
def home(tmp_path, monkeypatch):
    """The working folder, with the results of two samples in ``out``."""
    monkeypatch.chdir(tmp_path)
    tables = (rjacgh.simulate_tumour(200, sample=name) for name in ("A", "Zoë"))
    pl.concat(tables).write_csv("in.csv")
    assert main(["call", "in.csv", "-o", "out"]) == main(["export", "out", "-o", "g.bed"]) == 0
    (tmp_path / "link.bed").symlink_to("g.bed")
    for name in ("theirs.seg", "a.markers.txt", "a.A.cns"):
        (tmp_path / name).write_text("ID\tchrom\tloc.start\tloc.end\tnum.mark\tseg.mean\n")
    return tmp_path


@pytest.mark.parametrize(
    ("command", "victim"),
    [
        ("regions out g.bed -o g.bed --force", "g.bed"),
        ("matrix out --regions link.bed -o ./g.bed", "g.bed"),
        ("export out/fits/A.rjacgh --format seg -o out/fits/A.rjacgh --force", "out/fits/A.rjacgh"),
        ("export out --format seg -o out/fits/A.rjacgh --force", "out/fits/A.rjacgh"),
        ("frequency out -o out/segments.tsv", "out/segments.tsv"),
        ("report out -o in.csv", "in.csv"),
        ("export out -o theirs.seg", "theirs.seg"),
        ("export out --format parquet -o in.csv", "in.csv"),
        ("export out --format r-object -o in.csv", "in.csv"),
        ("export out --format gistic -o a.seg", "a.markers.txt"),
        ("export out -o a.cns", "a.A.cns"),
    ],
)
def test_an_output_replaces_no_input_or_foreign_file(home, command, victim):
    before = (home / victim).read_bytes()
    assert main(command.split()) == 2
    assert (home / victim).read_bytes() == before


def test_our_own_outputs_give_way_and_others_to_force(home):
    for command in ("export out --sample A -o g.bed", "export out -o theirs.seg --force"):
        before = (path := home / command.split("-o ")[1].split()[0]).read_bytes()
        assert main(command.split()) == 0
        assert path.read_bytes() != before


def test_a_fit_gives_way_only_to_its_own_sample(home):
    first, second = rjacgh.load("out").values()
    first.save("a.rjacgh")
    first.relabel(min_shift=0.3).save("a.rjacgh")
    for attempt in (second.save, lambda path: first.write(path, format="seg")):
        with pytest.raises(rjacgh.InputError, match="force=True"):
            attempt("a.rjacgh")
    assert rjacgh.load("a.rjacgh").settings.min_shift == 0.3
    second.save("a.rjacgh", force=True)
    assert rjacgh.load("a.rjacgh").sample == "Zoë"


def python(*words, **options):
    return subprocess.run([sys.executable, *words], capture_output=True, **options)


def test_parquet_past_a_limit_on_file_size(home):
    resource = pytest.importorskip("resource")
    done = python(
        *("-m", "rjacgh", "export", "out", "-o", "a.parquet"),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (999, 999)),
    )
    assert (done.returncode, done.stderr) == (1, b"rjacgh: error: a.parquet: File too large.\n")


def test_accents_where_the_locale_is_ascii(home):
    env = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    done = python("-m", "rjacgh", "call", "in.csv", "--sample", "Zoë", "-o", "é", env=env)
    assert done.returncode == 0, done.stderr
    script = "import rjacgh; rjacgh.load('out').probes(); rjacgh.fit_cohort('in.csv', out='c')"
    assert python("-c", script, env=env).stderr == b""
    assert [*rjacgh.load("é"), *rjacgh.load("c")] == ["Zoë", "A", "Zoë"]
