"""After a fork, each call works or fails at once."""

import inspect
import multiprocessing
import signal
import subprocess
import sys

import polars as pl
import pytest

import rjacgh
from rjacgh import plots
from rjacgh._util import fork

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs fork")


def in_child(calls):
    """What each call does in a forked child: "works" or "refused". One that hangs has no entry."""
    reader, writer = multiprocessing.Pipe(duplex=False)

    def run():
        fork._PATIENCE = 0.2
        for name, call in calls.items():
            signal.alarm(20)
            try:
                call()
                writer.send((name, "works"))
            except (fork.ForkError, rjacgh.InputError) as error:
                writer.send((name, "refused" if "forked" in str(error) else str(error)))

    child = multiprocessing.get_context("fork").Process(target=run)
    child.start()
    writer.close()
    child.join()
    found = {}
    while len(found) < len(calls):
        try:
            found.update([reader.recv()])
        except EOFError:
            pytest.fail(f"{list(calls)[len(found)]} hangs or crashes")
    return found


def test_no_public_call_hangs(inputs, tumours, tmp_path):
    cohort = rjacgh.fit_cohort(inputs, out=tmp_path / "out")
    cohort.frequency()  # What is cached must not get a call past its check.
    fit, table, region = cohort["s0"], tumours["s0"], "1:1-9000000"
    bands = pl.DataFrame({"chrom": "1", "start": [1, 10**8], "end": 10**8, "band": ["p1", "q1"]})
    ages = {name: i * i for i, name in enumerate(cohort)}
    expression = pl.DataFrame({"gene": "a", "chrom": "1", "start": 1, "end": 10**7} | ages)
    arguments = {
        "intervals": region, "cytobands": bands, "alteration": "gain", "phenotypes": ages,
        "expression": expression, "regions": region, "samples": ["s1"], "fit": fit,
        "cohort": cohort,
    }  # fmt: skip

    def bound(call, name):
        required = [
            p.name
            for p in inspect.signature(call).parameters.values()
            if p.default is p.empty and p.kind is p.POSITIONAL_OR_KEYWORD
        ]
        known = arguments | {"path": tmp_path / f"{name}.seg"}
        return lambda: call(*(known[each] for each in required))

    calls = {
        f"{type(owner).__name__}.{name}": bound(getattr(owner, name), name)
        for owner in (fit, cohort)
        for name, member in vars(type(owner)).items()
        if inspect.isfunction(member) and name[0] != "_" and name != "to_arviz"
    }
    text, cased = table.cast(pl.String), table.with_columns(chrom=" " + pl.col("chrom"))
    track = table.select("chrom", "start", "end", gc=0.4)
    sparse = table.with_columns(table["log2"].clone().scatter(range(5), -20))
    calls |= {
        "read": lambda: rjacgh.read(inputs / "s0.tsv"),
        "fit": lambda: rjacgh.fit(table.with_columns(pl.Series("probe", ["p"] * table.height))),
        "fit of text": lambda: rjacgh.fit(text),
        "fit of padded names": lambda: rjacgh.fit(cased),
        "fit of empty bins": lambda: rjacgh.fit(sparse),
        "fit of a lazy frame": lambda: rjacgh.fit(table.lazy().sort("log2")),
        "fit_cohort of files": lambda: rjacgh.fit_cohort(inputs),
        "fit_cohort to a folder": lambda: rjacgh.fit_cohort(table, out=tmp_path / "more"),
        "fit_cohort with a sheet": lambda: rjacgh.fit_cohort(
            table, sample_sheet={"sample": ["s0"], "purity": ["60%"]}
        ),
        "fit with tracks": lambda: rjacgh.fit(table, tracks=track),
        "build_reference": lambda: rjacgh.build_reference(table),
        "load": lambda: rjacgh.load(tmp_path / "out")["s1"],
        "simulate": lambda: rjacgh.simulate_tumour(100),
        "report": lambda: rjacgh.report.write_report(fit, tmp_path / "report.html"),
        "profile": lambda: plots.profile(fit, region),
        "heatmap": lambda: plots.heatmap(cohort),
    }
    found = in_child(calls)
    assert set(found.values()) == {"works", "refused"}, found
    promised = [
        "fit",
        "load",
        "Fit.probes",
        "Fit.segments",
        "Fit.summary",
        "Fit.relabel",
        "Fit.save",
    ]
    assert {found[name] for name in promised} == {"works"}


@pytest.mark.parametrize("parent", ["", "import used"])
def test_a_fork_server_and_a_child_of_a_fresh_parent(inputs, tmp_path, parent):
    (tmp_path / "used.py").write_text("import polars; polars.DataFrame({'a': [2, 1]}).sort('a')")
    (script := tmp_path / "script.py").write_text(f"""
import multiprocessing as mp
from concurrent.futures import ProcessPoolExecutor
import rjacgh
{parent}
if __name__ == "__main__":
    with ProcessPoolExecutor(1, mp.get_context("fork")) as pool:
        print(type(pool.submit(rjacgh.read, {str(inputs / "s0.tsv")!r}).exception()).__name__)
    mp.set_forkserver_preload({parent.split()[1:]})
    with ProcessPoolExecutor(2, mp.get_context("forkserver")) as pool:
        print(len(rjacgh.fit_cohort({str(inputs)!r}, executor=pool)))
""")
    done = subprocess.run([sys.executable, script], capture_output=True, timeout=120, cwd=tmp_path)
    assert done.stdout.split() == [b"ForkError" if parent else b"NoneType", b"6"], done.stderr
