import polars as pl
import pytest

import rjacgh
from rjacgh import InputError
from rjacgh.data.probes import to_probes

PLACE = {"chrom": ["1", "1"], "pos": [10, 20]}


def alleles_of(**columns):
    return to_probes(PLACE | {"log2": [0.1, -0.1]} | columns)[:, 5:].to_dict(as_series=False)


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ({"B Allele Freq": [0.5, None]}, {"baf": [0.5, None], "on_array": [1, 1]}),
        ({"baf": [0.5, 0], "ref": [3, 4], "alt": [1, 0]}, {"ref": [3, 4], "alt": [1, 0]}),
        ({"baf": [0.25, 0], "depth": [9, 9], "good_reads": [8, 4]}, {"ref": [6, 4], "alt": [2, 0]}),
        ({"baf": [0.4, None], "tumour_baf": [0.4, 1]}, {"baf": [0.4, None]}),
        (
            {"baf": [0.4, None], "tumour_baf": [0.4, 1], "normal_baf": [0.5, 1]},
            {"baf": [0.4, 1], "normal_baf": [0.5, 1]},
        ),
        (
            {"snps": [2, 3], "minor_reads": [4, 5], "major_reads": [6, 7]},
            {"ref": [6, 7], "alt": [4, 5], "n_snps": [2, 3]},
        ),
        ({"REF": ["A", "C"], "ALT": ["T", "G"], "depth": [5, 6]}, {}),
        ({"major": [2, 1], "minor": [1, 0], "purity": [0.5, 0.5]}, {}),
    ],
)
def test_the_best_columns_are_used(given, expected):
    assert alleles_of(**given) == expected


def test_a_wide_table_gives_each_sample_its_own():
    wide = {"A.log2": [0.1, 0.2], "A_b.log2": [0.3, 0.4], "C.log2": [0.5, 0.6]}
    probes = to_probes(PLACE | wide | {"BAF (A_b)": [0.5, 0.6], "A.baf": [0.0, 1.0]})
    assert probes["baf"].to_list() == [0, 1, 0.5, 0.6, None, None]
    assert to_probes(probes).equals(probes)


def test_alleles_and_truth_are_not_samples():
    others = dict.fromkeys(("ref", "alt", "major", "minor", "purity", "ploidy", "doubled"), (1, 2))
    probes = to_probes(PLACE | {"T1": [0.1, -0.1]} | others)
    assert probes["sample"].unique().to_list() == ["T1"]
    assert probes["alt"].to_list() == [1, 2]


def test_a_lone_column_called_ref_is_a_sample():
    assert to_probes(PLACE | {"T1": [0.1, 0.2], "ref": [0.0, 0.1]})["sample"].n_unique() == 2


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"baf": [48, 52]}, "line 2.*from 0 to 1"),
        ({"ref": [1, 2], "alt": [3, -1]}, "line 3.*count"),
    ],
)
def test_impossible_cells_are_refused(saved, columns, message):
    with pytest.raises(InputError, match=message):
        rjacgh.read(saved(pl.DataFrame(PLACE | {"log2": [0.1, -0.1]} | columns)))


def test_the_fitted_baf_of_freec_is_not_read(saved):
    text = "Chromosome\tStart\tRatio\tMedianRatio\tCopyNumber\tBAF\n1\t1\t1.1\t1\t2\t0.5\n"
    assert "baf" not in rjacgh.read(saved(text))
