import copy
import dataclasses
import io
import json
import pickle
import struct
import subprocess
import sys
import warnings
import zipfile
import zlib
from pathlib import Path

import numpy as np
import pytest
from polars.testing import assert_frame_equal

import rjacgh
from rjacgh import InputError, store
from rjacgh._util.arrays import stored
from rjacgh.models import Draws
from rjacgh.store import container, version1

pytestmark = pytest.mark.filterwarnings("ignore::rjacgh.ConvergenceWarning")
VERSION_1 = Path(__file__).with_name("version-1.rjacgh")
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


def test_loading_decides_nothing_anew(path, monkeypatch):
    expected = rjacgh.load(path).probes()
    monkeypatch.setattr("rjacgh.prepare.signal.MAX_MISSING_RUN", 0)
    monkeypatch.setattr("rjacgh._core.interpret", None)
    assert_frame_equal(rjacgh.load(path).probes(), expected)


def test_other_programs_open_it(tmp_path):
    fit = small_fit(model="paper", priors={"level_sd": 3})
    fit.save(tmp_path / "a")
    with np.load(tmp_path / "a") as archive:
        header, labels = json.loads(archive["fit.json"]), json.loads(archive["table.json"])
        assert np.array_equal(archive["draws/levels"], fit.draws.levels)
        assert np.array_equal(archive["signal/values"], fit.signal.values, equal_nan=True)
        assert [labels["chrom"][i] for i in archive["table/chrom"]] == fit.table["chrom"].to_list()
    assert header["interpretation"]["baseline"] == fit.summary()["baseline"]
    (priors,) = header["draws"]["priors"]
    assert (priors["level_sd"], priors["k"]) == (3, [1] * 6)
    assert priors["level_mean"] == pytest.approx(np.nanmedian(fit.signal.values))


def test_a_further_array_takes_one_line(path, monkeypatch):
    @dataclasses.dataclass(frozen=True, eq=False, kw_only=True)
    class Further(Draws):
        extra: np.ndarray | None = stored(np.float32, "probe", optional=True)

    monkeypatch.setitem(store._RECORDS, "draws", Further)
    fit = rjacgh.load(path)
    assert fit.draws.extra is None

    def saved(extra):
        dataclasses.replace(fit, draws=dataclasses.replace(fit.draws, extra=extra)).save(path)
        return rjacgh.load(path)

    assert np.array_equal(saved(fit.draws.outliers + 1).draws.extra, fit.draws.outliers + 1)
    with pytest.raises(InputError, match="'extra' has the wrong length"):
        saved(fit.draws.outliers[1:])


@pytest.fixture(params=[1, 2])
def any_version(request, path):
    if request.param == 1:
        path.write_bytes(VERSION_1.read_bytes())
    return path


def test_truncation_is_noticed(any_version):
    path, whole = any_version, any_version.read_bytes()
    for size in [*range(20), *range(20, len(whole), 97), *range(len(whole) - 40, len(whole))]:
        path.write_bytes(whole[:size])
        with pytest.raises(InputError, match=r"a\.rjacgh: is damaged: it is cut short"):
            rjacgh.load(path)


def test_a_changed_bit_is_noticed(any_version):
    path, whole = any_version, any_version.read_bytes()
    for at in [*range(40), *range(40, len(whole), 59), *range(len(whole) - 40, len(whole))]:
        path.write_bytes(whole[:at] + bytes([whole[at] ^ 1 << at % 8]) + whole[at + 1 :])
        with pytest.raises(InputError, match=r"a\.rjacgh"):
            rjacgh.load(path)


def test_a_newer_format_asks_for_an_upgrade(path):
    path.write_bytes(pack_2({"fit.json": {"version": container.VERSION + 1}}))
    with pytest.raises(InputError, match="Upgrade"):
        rjacgh.load(path)


def test_a_pickle_is_not_run(path):
    class Touch:
        def __reduce__(self):
            return Path.touch, (path.with_name("ran"),)

    np.save(objects := io.BytesIO(), np.array([Touch()]))
    for content in (
        pickle.dumps(Touch()),
        forged({"draws/levels.npy": objects.getvalue()}),
        forged_1({"arrays": [["column:log2", "|O", 1]]}, pickle.dumps(Touch())),
    ):
        path.write_bytes(content)
        with pytest.raises(InputError, match=r"not a fit|bad array"):
            rjacgh.load(path)
    assert not path.with_name("ran").exists()


def forged(members, compression=zipfile.ZIP_STORED):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", compression) as archive:
        archive.comment = bytes(8)
        for name, content in {"fit.json": b'{"version": 2}', **members}.items():
            archive.writestr(name, content)
    content = buffer.getvalue()[:-8]
    return content + b"%08x" % zlib.crc32(content)


def forged_1(header, body=b""):
    header = json.dumps(header).encode()
    content = b"\x89RJACGH\n" + struct.pack("<II", 1, len(header)) + header + body
    return content + struct.pack("<I", zlib.crc32(content))


def pack_2(members):
    container.pack(members, buffer := io.BytesIO())
    return buffer.getvalue()


def pack_1(members):
    arrays = {name: array for name, array in members.items() if name != "fit.json"}
    index = [[name, array.dtype.str, len(array)] for name, array in arrays.items()]
    body = b"".join(array.tobytes() + bytes(-array.nbytes % 8) for array in arrays.values())
    return forged_1(members["fit.json"] | {"arrays": index}, body)


def unpack_1(stream):
    header, arrays = version1.container.unpack(stream)
    return {"fit.json": header, **arrays}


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


def fuzz(path, rounds, seed, unpack=container.unpack, pack=pack_2):
    """Change a file's content but keep its checksum right. Returns how many were refused."""
    rng, refused = np.random.default_rng(seed), 0
    members = unpack(io.BytesIO(path.read_bytes()))
    documents = [name for name in members if name.endswith(".json")]
    arrays = [name for name in members if name not in documents]
    for _ in range(rounds):
        changed, name, choice = copy.deepcopy(members), rng.choice(arrays).item(), rng.random()
        if choice < 0.4:
            change_entry(changed[documents[-1] if choice < 0.05 else "fit.json"], rng)
        elif choice < 0.45:
            del changed[name]
        else:
            changed[name] = changed_array(members[name], rng)
        path.write_bytes(pack(changed))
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


def test_so_is_that_of_version_1(path):
    path.write_bytes(VERSION_1.read_bytes())
    assert 60 < fuzz(path, 150, 1, unpack_1, pack_1) < 150


@pytest.mark.skipif(sys.platform != "linux", reason="caps memory with RLIMIT_AS")
def test_limits_are_refused_under_a_memory_cap(path):
    """Each input would take gigabytes if it were believed."""
    long_run = unpack_1(io.BytesIO(VERSION_1.read_bytes())) | {"runs:sample": np.array([2**31])}
    path.with_name("runs").write_bytes(pack_1(long_run))
    path.with_name("bytes").write_bytes(forged_1({"arrays": [["levels", "<f8", 2**40]]}))
    path.with_name("claim").write_bytes(forged_1({"arrays": [["levels", "<f8", 2**30]]}))
    with path.with_name("probes").open("wb") as stream:
        stream.write(start := forged_1({"arrays": [["column:log2", "<f8", 200_000_000]]}))
        stream.truncate(len(start) + 8 * 200_000_000)
    path.with_name("zipped").write_bytes(forged({"a.npy": bytes(2**20)}, zipfile.ZIP_DEFLATED))
    claim = {"descr": "<f8", "fortran_order": False, "shape": (2**30,)}
    np.lib.format.write_array_header_1_0(shape := io.BytesIO(), claim)
    path.with_name("shape").write_bytes(forged({"a.npy": shape.getvalue()}))
    with path.with_name("huge").open("wb") as stream:
        stream.write(path.read_bytes())
        stream.truncate(33 * 2**30)
    script = """
import resource, numpy as np, rjacgh
from rjacgh import fit, fit_cohort, load
size = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (size + 2**29,) * 2)
for attempt in (
    *(lambda name=name: load(name) for name in ("runs", "bytes", "claim", "probes")),
    *(lambda name=name: load(name) for name in ("zipped", "shape", "huge")),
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
    expected = [
        "length",
        "32 GiB",
        "cut short",
        "100,000,000",
        "compressed",
        "damaged",
        "32 GiB",
        "100,000,000",
        "1,000,000",
        "to 32",
    ]
    for line, words in zip(done.stdout.decode().splitlines(), expected, strict=True):
        assert words in line
