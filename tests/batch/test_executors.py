"""Wherever samples are fitted, the bytes are those of a local run."""

import multiprocessing
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from types import SimpleNamespace

import polars as pl
import pytest

import rjacgh
from rjacgh.cli import main

forks = pytest.mark.skipif(sys.platform != "linux", reason="needs fork")


@pytest.fixture
def expected(inputs, tmp_path, contents):
    rjacgh.fit_cohort(inputs, out=tmp_path / "local", threads=1)
    return contents(tmp_path / "local")


@pytest.fixture(scope="module")
def cluster():
    distributed = pytest.importorskip("distributed")
    with distributed.LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
    ) as cluster:
        yield cluster


@pytest.mark.parametrize("kind", ["threads", "spawn", pytest.param("fork", marks=forks)])
def test_standard_executors(inputs, tmp_path, expected, contents, kind, caplog, tumours):
    with (inputs / "s0.tsv").open("a") as stream:
        stream.write("s0\tNA\tNA\tNA\t0.5\n")
    with (
        ThreadPoolExecutor(3)
        if kind == "threads"
        else ProcessPoolExecutor(2, multiprocessing.get_context(kind))
    ) as executor:
        saved = rjacgh.fit_cohort(inputs, out=tmp_path / "out", executor=executor)
        assert caplog.text.count("dropped 1 rows") == 1
        mixed = [*sorted(inputs.glob("s[012].tsv")), pl.concat(list(tumours.values())[3:])]
        held = rjacgh.fit_cohort(mixed, executor=executor)
    assert contents(tmp_path / "out") == expected
    assert held.probes().equals(saved.probes())


def test_dask_from_the_command_line(inputs, tmp_path, expected, contents, cluster, monkeypatch):
    monkeypatch.setattr("rjacgh.batch.tasks._read", None)  # Only the workers may read.
    words = ["call", str(inputs), "-o", str(tmp_path / "out")]
    assert main([*words, "--scheduler", cluster.scheduler_address]) == 0
    assert contents(tmp_path / "out") == expected


@pytest.mark.filterwarnings("ignore::rjacgh.ConvergenceWarning")
def test_a_killed_dask_worker(inputs, tmp_path, contents, cluster):
    out, options = tmp_path / "out", {"burn_in": 400, "draws": 100}
    rjacgh.fit_cohort(inputs, out=tmp_path / "local", **options)
    with cluster.get_client() as client, ThreadPoolExecutor(1) as background:
        workers = client.run(os.getpid)
        run = background.submit(rjacgh.fit_cohort, inputs, out=out, executor=client, **options)
        busy = []
        while not busy:
            assert not run.done()
            time.sleep(0.005)
            busy = [address for address, tasks in client.processing().items() if tasks]
        os.kill(workers[busy[0]], signal.SIGKILL)
        assert not run.result(120).failed
    assert contents(out) == contents(tmp_path / "local")


def test_only_the_sample_that_kills_dask_workers_fails(inputs):
    distributed = pytest.importorskip("distributed")

    class Client:
        """A cluster on which s1 takes down its worker, and so each task beside it."""

        def __init__(self):
            self.pool, self.busy = ThreadPoolExecutor(4), set()

        def submit(self, work, task, sources):
            self.busy.add(name := os.path.basename(task.origin))  # noqa: PTH119
            return self.pool.submit(self.run, lambda task: work(task, sources), task, name)

        def run(self, work, task, name):
            time.sleep(0.1)
            is_dead = "s1.tsv" in self.busy
            time.sleep(0.1)
            self.busy.discard(name)
            if is_dead:
                raise distributed.KilledWorker(name, SimpleNamespace(address="worker"), 3)
            return work(task)

    with pytest.warns(rjacgh.RjacghWarning):
        cohort = rjacgh.fit_cohort(inputs, executor=Client())
    assert (len(cohort), list(cohort.failed)) == (5, ["s1.tsv"])


def test_dask_without_workers_says_so(inputs, caplog):
    distributed = pytest.importorskip("distributed")
    options = {"n_workers": 0, "processes": False, "dashboard_address": "127.0.0.1:0"}
    with distributed.Client(**options) as client, ThreadPoolExecutor(1) as background:
        run = background.submit(rjacgh.fit_cohort, inputs / "s0.tsv", executor=client)
        deadline = time.monotonic() + 60
        while "has no workers" not in caplog.text and time.monotonic() < deadline:
            time.sleep(0.05)
        client.cluster.scale(1)
        assert len(run.result(60)) == 1
    assert "has no workers" in caplog.text


def test_workers_find_the_files_of_relative_paths(tmp_path, cluster, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "map.csv").write_text("name,chrom,pos\na,1,10\nb,1,20\n")
    (tmp_path / "t.csv").write_text("name,log2\na,0.1\nb,-0.1\n")
    with cluster.get_client() as client:
        cohort = rjacgh.fit_cohort("t.csv", read_options={"positions": "map.csv"}, executor=client)
    assert cohort["t"].table["start"].to_list() == [10, 20]


def fit_in_child(table, path):
    signal.alarm(60)
    cohort = rjacgh.fit_cohort(table)
    rjacgh.fit(table, sample="s1").save(path)
    fits = rjacgh.load(path), cohort["s1"]
    return [(fit, fit.probes(), repr(fit.relabel(purity=0.6))) for fit in fits]


@forks
def test_fits_work_after_fork(tumours, genome, tmp_path):
    woman = genome(x=0.5, y=-3).with_columns(sample=pl.lit("s1"), gc=pl.col("start") % 7 / 7)
    table = pl.concat([tumours["s0"], woman], how="diagonal").sort("log2")
    here = rjacgh.fit(table, sample="s1").probes()
    reader, writer = multiprocessing.Pipe(duplex=False)
    child = multiprocessing.get_context("fork").Process(
        target=lambda: writer.send(fit_in_child(table, tmp_path / "fit"))
    )
    child.start()
    writer.close()
    assert [
        fit.probes().equals(here) and there.equals(here) for fit, there, _ in reader.recv()
    ] == [True, True]
    child.join()


@forks
def test_threads_follow_the_cpu_affinity():
    script = """
import os
os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
from rjacgh import _core
print(_core.available_threads())
"""
    assert subprocess.check_output([sys.executable, "-c", script]) == b"1\n"


@pytest.mark.parametrize("level", rjacgh._core.simd_levels())
@pytest.mark.parametrize("model", ["robust", "paper"])
def test_every_simd_level_finds_the_truth(monkeypatch, level, model):
    monkeypatch.setenv("RJACGH_SIMD", level)
    tumour = rjacgh.simulate_tumour(1000, purity=0.9, noise=0.08)
    fit = rjacgh.fit(tumour, model=model, burn_in=200, draws=100)
    truth = (tumour["copies"] - 2).sign().replace_strict({-1: "loss", 0: "normal", 1: "gain"})
    assert fit.versions["simd"] == level
    assert (fit.probes()["call"] == truth).mean() > 0.98
