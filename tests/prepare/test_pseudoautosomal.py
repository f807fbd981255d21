import numpy as np
import polars as pl
import pytest

import rjacgh

MALE = {"sex": "male", "reference_sex": "female"}
MALES = {"sex": "male", "reference_sex": "male"}


def man(x, on_x, on_y, y=0.0):
    """Bins of 100 kb, with these levels on X, on the first region of X and of Y, and on Y."""
    sizes = [100] * 6 + [200, 100]
    chrom = np.repeat([*"123456XY"], sizes)
    start = np.concatenate([np.arange(n) * 100_000 + 1 for n in sizes])
    levels = {"X": (on_x, x), "Y": (on_y, y)}
    log2 = np.random.default_rng(1).normal(0, 0.1, len(start))
    for name, (inside, outside) in levels.items():
        log2[chrom == name] += np.where(start[chrom == name] < 2.7e6, inside, outside)
    return pl.DataFrame({"chrom": chrom, "start": start, "end": start + 99_999, "log2": log2})


def altered(fit):
    return fit.segments().filter(pl.col("call").ne_missing("normal"))


@pytest.mark.parametrize("build", ["hg19", "hg38", None])
@pytest.mark.parametrize(
    ("levels", "sexes"),
    [
        ((-1, 0, np.nan), MALE),  # A real reference.
        ((0, 1, -20), MALES),  # A flat one, and a masked Y.
        ((-1, 0, -20), MALE),
        ((-1, -1, 0), MALE),  # A flat one, and reads that are split between X and Y.
    ],
)
def test_a_healthy_man_has_no_call(levels, sexes, build):
    assert altered(rjacgh.fit(man(*levels), build=build, **sexes)).is_empty()


@pytest.mark.parametrize(("x", "sexes"), [(0, MALES), (-1, MALE)])
@pytest.mark.parametrize(("copies", "call"), [(1, "loss"), (3, "gain")])
def test_a_man_has_two_copies_of_them(x, sexes, copies, call, tmp_path):
    probes = man(x, np.log2(copies / 2), np.nan)
    rjacgh.fit(probes, build="hg38", purity=1, **sexes).save(tmp_path / "fit")
    found = altered(rjacgh.load(tmp_path / "fit"))
    assert found.select("chrom", "call", "copy_number", "event").rows() == [
        ("X", call, copies, None)
    ]


def test_they_keep_their_call_while_the_rest_of_x_is_undetermined():
    fit = rjacgh.fit(man(-1, 0, -20, y=-20), build="hg38")
    assert fit.regions(["X:1M-2M", "X:5M-6M"])["call"].to_list() == ["normal", None]


@pytest.mark.parametrize(
    ("x", "xy", "options"),
    [("X", "XY", {}), ("chrX", "chrXY", {}), ("23", "25", {"build": "hg19"})],
)
def test_illuminas_xy_is_a_part_of_x(x, xy, options):
    shared = np.r_[np.arange(1, 61) * 40_000, np.arange(40) * 40_000 + 89_000_000]
    pos = np.r_[np.arange(1, 401) * 100_000, np.arange(30, 330) * 100_000, shared]
    chrom = np.repeat(["1", x, xy], [400, 300, 100])
    deleted = (chrom == xy) & (pos > 400_000) & (pos < 900_000)
    log2 = np.random.default_rng(1).normal(0, 0.1, 800) - 0.4 * (chrom == x) - 0.6 * deleted
    fit = rjacgh.fit(log2, chrom=chrom, pos=pos, **MALE, **options)
    assert fit.signal.chroms == ["1", x]
    assert fit.regions(["X:585079-620146"])["call"][0] == "loss"
    assert altered(fit)["n_probes"].to_list() == [deleted.sum()]
