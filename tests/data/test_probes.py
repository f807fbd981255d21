import subprocess
import sys

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rjacgh.data import probes
from rjacgh.data.probes import EMPTY_BIN, in_genome_order, to_probes
from rjacgh.errors import InputError


def test_a_list_is_evenly_spaced_on_one_chromosome():
    table = to_probes([1, 2.5, None, np.nan, np.inf, -np.inf])
    assert table.columns == ["sample", "chrom", "start", "end", "log2"]
    assert table.dtypes == [pl.String, pl.String, pl.Int64, pl.Int64, pl.Float64]
    assert table["log2"].to_list() == [1, 2.5, None, None, None, EMPTY_BIN]
    assert table["start"].to_list() == table["end"].to_list() == [1, 2, 3, 4, 5, 6]


def test_a_matrix_is_probes_by_samples():
    table = to_probes(np.array([[1, 2], [3, 4]]), chrom="7", pos=[10, 20.0], sample=["a", "b"])
    assert table.drop("end").rows() == [
        *[("a", "7", 10, 1), ("a", "7", 20, 3)],
        *[("b", "7", 10, 2), ("b", "7", 20, 4)],
    ]


def test_a_long_table_keeps_only_known_columns_and_covariates():
    cells = {"Sample": "a", "CHR": 1, "Position": 5, "LogRatio": 0.5, "truth": 1, "timing": 2}
    table = to_probes(pl.DataFrame(cells), covariates=["timing"])
    assert table.rows() == [("a", "1", 5, 5, 0.5, 2.0)]


def test_annotation_in_a_wide_table_is_not_a_sample():
    cells = {"chrom": "1", "pos": 5, "probe": 77, "GC": 0.4, "gene": "MYC", "a": 0.1, "b": 0.2}
    table = to_probes(pl.DataFrame(cells))
    assert table.select("sample", "probe", "gc").rows() == [("a", "77", 0.4), ("b", "77", 0.4)]
    assert to_probes(pl.DataFrame(cells), sample="b")["log2"].to_list() == [0.2]


def test_id_names_samples_only_where_each_has_a_genome():
    frame = pl.DataFrame({"chrom": ["1", "2"] * 20, "pos": range(40), "log2": 0.0})
    by_sample = to_probes(frame.with_columns(ID=pl.Series(["a"] * 20 + ["b"] * 20)))
    by_gene = to_probes(frame.with_columns(ID=pl.Series(["MYC", "RB1"] * 20)))
    assert (by_sample["sample"].n_unique(), by_gene["sample"].n_unique()) == (2, 1)


def test_pandas_frames_of_any_dtype():
    pandas = pytest.importorskip("pandas")
    frame = pandas.DataFrame(
        {
            "chrom": pandas.Categorical(["1", "X", None]),
            "pos": pandas.array([1, 2, 3], dtype="Int64"),
            "log2": pandas.array([0.5, None, 1], dtype="Float64"),
        }
    )
    expected = [("1", 1, 0.5), ("X", 2, None)]
    for each in (frame, frame.set_index(["chrom", "pos"])):
        assert to_probes(each).select("chrom", "start", "log2").rows() == expected


def test_two_spellings_are_one_chromosome_within_a_sample():
    table = to_probes([0, 0, 0], chrom=["chr1", "1", "1"], sample=["a", "a", "b"])
    assert table["chrom"].to_list() == ["chr1", "chr1", "1"]


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        ([], {}, "no rows"),
        ([0.1, "high"], {}, "'log2' has 'high' in row 2"),
        ([1, 2], {"pos": [1]}, "'pos' has 1 values, but there are 2"),
        ([1, 2], {"pos": [1, -4]}, "'pos' has -4 in row 2"),
        ([1, 2], {"pos": [1.25, 2.3]}, "whole base pairs"),
        ([1, 2], {"start": [1, 9], "end": [2, 3]}, "row 2: the end lies before"),
        ([1, 2], {"weight": [0, -1]}, "'weight' has -1 in row 2"),
        (np.zeros((2, 2, 2)), {}, "shape"),
        ("tumour.tsv", {}, "rjacgh.read"),
        ({"chrom": ["1"], "pos": [1]}, {}, "which column"),
        ({"log2": [1]}, {"chrom": "LG"}, "no column 'LG'"),
        (np.broadcast_to(0.0, probes.MAX_PROBES + 1), {}, "past the limit"),
        (np.broadcast_to(0.0, (1, probes.MAX_SAMPLES + 1)), {}, "past the limit"),
    ],
)
def test_errors_name_the_cause(data, options, message):
    with pytest.raises(InputError, match=message):
        to_probes(data, **options)


@given(st.lists(st.tuples(st.sampled_from([1, 2, 10]), st.integers(0, 5)), min_size=1))
def test_genome_order_is_a_stable_sort(places):
    chrom, pos = zip(*places, strict=True)
    ordered, (offsets, _) = in_genome_order(to_probes(range(len(places)), chrom=chrom, pos=pos))
    assert ordered["log2"].to_list() == sorted(range(len(places)), key=places.__getitem__)
    assert offsets.tolist() == [0, *np.unique(chrom, return_counts=True)[1].cumsum()]


@pytest.mark.skipif(sys.platform != "linux", reason="needs fork")
def test_works_in_a_forked_child():
    script = """
import os, signal, numpy as np, polars as pl
from rjacgh.data.probes import in_genome_order, to_probes
pl.DataFrame({"a": [2, 1]}).sort("a")
if not os.fork():
    signal.alarm(20)
    y = np.array([[1, np.nan], [-np.inf, 0], [2, 3]])
    in_genome_order(to_probes(y, chrom=[2.0, 1, None], pos=[3, 2.0, 1], sample="sample1"))
    os._exit(0)
raise SystemExit(os.wait()[1] != 0)
"""
    assert subprocess.run([sys.executable, "-W", "ignore", "-c", script]).returncode == 0
