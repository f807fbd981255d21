import copy
import io
import json
import pickle
import struct
import subprocess
import sys
import warnings
import zlib
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import rjacgh
from rjacgh import InputError
from rjacgh.store import container

pytestmark = pytest.mark.filterwarnings("ignore::rjacgh.ConvergenceWarning")
QUESTIONS = ("probes", "segments", "states", "models", "diagnostics", "breakpoints")


def small_fit(**options):
    rng = np.random.default_rng(0)
    log2 = np.repeat([0, 0.7, 0, -0.9, np.nan], 20) + rng.normal(0, 0.1, 100)
    table = {
        "chrom": np.repeat(["1", "2", "X", "Y"], [40, 20, 20, 20]),
        "start": np.arange(100) * 50_000_000,
        "end": np.arange(100) * 50_000_000 + 300,
        "log2": log2,
        "probe": [None, 'a\t"é\0', *map(str, range(98))],
        "weight": [None, 0.0, *rng.uniform(0.5, 2, 98)],
    }
    return rjacgh.fit(table, **{"chains": 2, "burn_in": 10, "draws": 6} | options)


@pytest.fixture
def path(tmp_path):
    small_fit().save(path := tmp_path / "a.rjacgh")
    return path


@pytest.mark.parametrize("scope", ["genome", "chromosome"])
@pytest.mark.parametrize("model", ["robust", "paper", "cran"])
def test_a_loaded_fit_is_the_saved_one(tmp_path, model, scope):
    fit = small_fit(model=model, scope=scope, seed=2**64 - 1, priors={"k": [1, 2, 2]})
    fit.save(tmp_path / "a")
    for same in (rjacgh.load(tmp_path / "a"), pickle.loads(pickle.dumps(fit))):
        assert (same.settings, same.notes, same.versions) == (fit.settings, fit.notes, fit.versions)
        for question in QUESTIONS:
            assert_frame_equal(
                getattr(same, question)(), getattr(fit, question)(), check_exact=True
            )
        same.save(tmp_path / "b")
        assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()


@pytest.mark.parametrize("version", range(1, container.VERSION + 1))
def test_every_released_format_opens(version):
    fixture = Path(__file__).with_name(f"version-{version}.rjacgh")
    fit, then = rjacgh.load(fixture), json.loads(fixture.with_suffix(".json").read_text())
    assert (fit.sample, fit.settings.purity) == ("café 1", 0.9)
    assert_frame_equal(fit.probes().select(*then), pl.DataFrame(then), abs_tol=1e-9)
    assert fit.segments()["n_probes"].sum() == 120


def test_truncation_is_noticed(path):
    whole = path.read_bytes()
    for size in [*range(20), *range(20, len(whole), 97), len(whole) - 1]:
        path.write_bytes(whole[:size])
        with pytest.raises(InputError, match=r"a\.rjacgh: is damaged: it is cut short"):
            rjacgh.load(path)


def test_a_changed_bit_is_noticed(path):
    whole = path.read_bytes()
    for at in [*range(16), *range(16, len(whole), 7), len(whole) - 1]:
        path.write_bytes(whole[:at] + bytes([whole[at] ^ 1 << at % 8]) + whole[at + 1 :])
        with pytest.raises(InputError, match=r"a\.rjacgh"):
            rjacgh.load(path)


def test_a_newer_format_asks_for_an_upgrade(path):
    whole = path.read_bytes()
    path.write_bytes(whole[:8] + struct.pack("<I", container.VERSION + 1) + whole[12:])
    with pytest.raises(InputError, match="Upgrade"):
        rjacgh.load(path)


def test_a_pickle_is_not_run(path):
    class Touch:
        def __reduce__(self):
            return Path.touch, (path.with_name("ran"),)

    for content in (
        pickle.dumps(Touch()),
        forged([["column:log2", "|O", 1]], pickle.dumps(Touch())),
    ):
        path.write_bytes(content)
        with pytest.raises(InputError, match=r"not a fit|bad array"):
            rjacgh.load(path)
    assert not path.with_name("ran").exists()


def forged(index, body=b""):
    header = json.dumps({"arrays": index}).encode()
    content = b"\x89RJACGH\n" + struct.pack("<II", 1, len(header)) + header + body
    return content + struct.pack("<I", zlib.crc32(content))


def changed_array(array, rng):
    kind, array = rng.integers(6), array.copy()
    if kind == 0:
        return array[: rng.integers(len(array))]
    if kind == 1:
        return np.concatenate([array, array[-1:]])
    if kind == 2:
        return array.astype(np.int64 if array.dtype.kind == "u" and rng.random() < 0.5 else float)
    at = rng.integers(len(array))
    if array.dtype.kind == "f":
        array[at] = rng.choice([np.nan, np.inf, -np.inf, 0, -1, 1e30, -1e30, 1e-30])
        return array
    array = array.astype(np.int64)
    array[at] = rng.choice([0, -1, array[at] + 1, array[at] - 1, array[at - 1], 2**32 - 1, 2**62])
    return array


def change_entry(node, rng):
    key = list(node)[rng.integers(len(node))] if isinstance(node, dict) else rng.integers(len(node))
    if isinstance(node[key], dict | list) and node[key] and rng.random() < 0.9:
        change_entry(node[key], rng)
    elif rng.random() < 0.2:
        del node[key]
    else:
        values = [
            None,
            -1,
            0,
            1,
            3,
            2**70,
            0.5,
            float("nan"),
            "",
            "cran",
            "chromosome",
            [],
            {},
            True,
        ]
        node[key] = values[rng.integers(len(values))]


def fuzz(path, rounds, seed):
    """Change a file's content but keep its checksum right. Returns how many were refused."""
    rng, refused = np.random.default_rng(seed), 0
    header, arrays = container.unpack(io.BytesIO(path.read_bytes()))
    for _ in range(rounds):
        new_header, new_arrays = copy.deepcopy(header), dict(arrays)
        name, choice = rng.choice(list(arrays)).item(), rng.random()
        if choice < 0.4:
            change_entry(new_header, rng)
        elif choice < 0.45:
            del new_arrays[name]
        else:
            new_arrays[name] = changed_array(arrays[name], rng)
        path.write_bytes(b"".join(container.pack(new_header, new_arrays)))
        try:
            with warnings.catch_warnings(action="ignore"):
                fit = rjacgh.load(path)
                for question in (*QUESTIONS, "summary", "__repr__"):
                    getattr(fit, question)()
                fit.regions("1:1-900M")
        except InputError:
            refused += 1
    return refused


@pytest.mark.parametrize(("model", "scope"), [("robust", "genome"), ("cran", "chromosome")])
def test_forged_content_is_refused_or_harmless(tmp_path, model, scope):
    small_fit(model=model, scope=scope).save(tmp_path / "a")
    assert 60 < fuzz(tmp_path / "a", rounds=150, seed=1) < 150


@pytest.mark.skipif(sys.platform != "linux", reason="caps memory with RLIMIT_AS")
def test_limits_are_refused_under_a_memory_cap(path):
    """Each input would take gigabytes if it were believed."""
    header, arrays = container.unpack(io.BytesIO(path.read_bytes()))
    long_run = {**arrays, "runs:sample": np.array([2**31])}
    path.with_name("runs").write_bytes(b"".join(container.pack(header, long_run)))
    path.with_name("bytes").write_bytes(forged([["levels", "<f8", 2**40]]))
    path.with_name("claim").write_bytes(forged([["levels", "<f8", 2**30]]))
    with path.with_name("probes").open("wb") as stream:
        stream.write(start := forged([["column:log2", "<f8", 200_000_000]]))
        stream.truncate(len(start) + 8 * 200_000_000)
    script = """
import resource, numpy as np, rjacgh
from rjacgh import fit, fit_cohort, load
size = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (size + 2**29,) * 2)
for attempt in (
    *(lambda name=name: load(name) for name in ("runs", "bytes", "claim", "probes")),
    lambda: fit(np.broadcast_to(0.0, 200_000_000)),
    lambda: fit_cohort(np.broadcast_to(0.0, (10, 2_000_000))),
    lambda: fit([0.0, 1.0], k_max=10**6),
):
    try:
        attempt()
    except rjacgh.InputError as error:
        print(error)
"""
    done = subprocess.run([sys.executable, "-c", script], cwd=path.parent, capture_output=True)
    expected = ["length", "32 GiB", "cut short", "100,000,000", "100,000,000", "1,000,000", "to 32"]
    for line, words in zip(done.stdout.decode().splitlines(), expected, strict=True):
        assert words in line
