"""However a run dies, nothing half-written passes for whole, and a rerun gives the same bytes."""

import contextlib
import random
import signal
import time

import pytest

import rjacgh

resource = pytest.importorskip("resource")


def wait_for(condition, process):
    deadline = time.monotonic() + 120
    while not condition() and process.poll() is None:
        assert time.monotonic() < deadline
        time.sleep(0.001)


def assert_only_whole_files(out, expected, contents):
    visible = {name: data for name, data in contents(out).items() if not name.startswith(".")}
    assert visible.items() <= expected.items()
    if "summary.tsv" in visible:
        assert visible.keys() == expected.keys() - {".rjacgh-lock"}
    else:
        with pytest.raises(rjacgh.InputError, match="has not finished"):
            rjacgh.load(out)


@pytest.fixture
def expected(inputs, tmp_path, contents):
    rjacgh.fit_cohort(inputs, out=tmp_path / "calm")
    return contents(tmp_path / "calm")


@pytest.mark.parametrize("seed", range(3))
def test_kill_at_random_moments(inputs, tmp_path, launch, expected, contents, seed):
    out, chance, statuses = tmp_path / "out", random.Random(seed), []
    for fits in sorted(chance.sample(range(7), 2)):
        process, left = launch(inputs, "-o", out), set(out.glob(".rjacgh-partial-*"))
        wait_for(lambda: set(out.glob(".rjacgh-partial-*")) - left, process)  # noqa: B023
        wait_for(lambda: len(list(out.glob("fits/*"))) >= fits, process)  # noqa: B023
        time.sleep(chance.uniform(0, 0.004))
        process.kill()
        statuses.append(process.wait())
        assert_only_whole_files(out, expected, contents)
    assert -signal.SIGKILL in statuses
    rjacgh.fit_cohort(inputs, out=out)
    assert contents(out) == expected


def test_old_tables_do_not_outlive_their_fits(inputs, tmp_path, monkeypatch):
    out = tmp_path / "out"
    rjacgh.fit_cohort(inputs, out=out)
    rjacgh.report.write_report(rjacgh.load(out), out / "report.html")

    def die(_):
        raise KeyboardInterrupt

    monkeypatch.setattr("rjacgh.batch.folder.Folder.finish", die)
    with contextlib.suppress(KeyboardInterrupt):
        rjacgh.fit_cohort(inputs, out=out, seed=2, force=True)
    assert not [*out.glob("*.tsv"), *out.glob("*.html")]


@pytest.mark.parametrize("full_at", ["fits/s0.rjacgh", "probes.tsv"])
def test_a_full_disk(inputs, tmp_path, launch, expected, contents, full_at):
    """A limit on the size of files makes writes fail part-way, as a full disk does."""
    out, room = tmp_path / "out", len(expected[full_at]) - 100
    process = launch(
        inputs, "-o", out, "-q",
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)),
    )  # fmt: skip
    assert process.stderr.read() == f"rjacgh: error: {out}: File too large.\n"
    assert process.wait() == 1
    assert_only_whole_files(out, expected, contents)
    rjacgh.fit_cohort(inputs, out=out)
    assert contents(out) == expected


def test_ctrl_c_stops_a_long_fit(inputs, tmp_path, launch):
    out = tmp_path / "out"
    process = launch(
        inputs, "-o", out, "--burn-in", 10_000_000,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )  # fmt: skip
    assert "read as" in process.stderr.readline()
    time.sleep(0.3)
    process.send_signal(signal.SIGINT)
    assert process.wait(20) == 130
    assert process.stderr.read().endswith("interrupted\n")
    assert sorted(path.name for path in out.rglob("*")) == [".rjacgh-lock", "fits"]
