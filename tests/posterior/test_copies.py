import numpy as np
import polars as pl
import pytest

import rjacgh


def tumour(genome, copies, purity, **others):
    levels = np.log2(purity * np.array(copies) / 2 + 1 - purity)
    levels -= np.median(levels)
    return genome(**{f"chr{i + 1}": level for i, level in enumerate(levels)}, **others)


@pytest.mark.parametrize(
    ("copies", "purity"),
    [
        ([2, 2, 2, 2, 2, 1, 3, 0], 0.6),
        ([3, 3, 3, 3, 2, 2, 4, 1], 0.5),
        ([4, 4, 4, 4, 2, 3, 3, 5], 0.8),
    ],
)
def test_purity_and_a_rounded_ploidy_give_copy_numbers(genome, copies, purity):
    ploidy = round(2 * np.mean(copies)) / 2
    fit = rjacgh.fit(tumour(genome, copies, purity), purity=purity, ploidy=ploidy)
    segments = fit.segments()
    assert segments["copy_number"].to_list() == copies
    assert segments["p_copy_number"].min() > 0.8
    assert segments.select("^p_cn.$").sum_horizontal().to_numpy() == pytest.approx(1)
    expected = [["loss", "normal", "gain"][np.sign(c - 2) + 1] for c in copies]
    assert segments["call"].to_list() == expected
    assert fit.summary()["purity"] == purity
    alone = rjacgh.fit(tumour(genome, copies, purity)).relabel(ploidy=ploidy)
    assert alone.segments()["call"].to_list() == expected


def test_a_level_between_two_copy_numbers_is_uncertain(genome):
    row = rjacgh.fit(genome(chr1=0.3), purity=1, ploidy=2).segments().row(0, named=True)
    assert min(row["p_cn2"], row["p_cn3"]) > 0.1


def test_a_compressed_array_is_read_at_its_apparent_purity(genome):
    copies = [1, 2, 3, 2, 3, 4, 4, 5]
    fit = rjacgh.fit(tumour(genome, copies, 0.4, noise=0.05), purity=0.8, ploidy=3)
    assert fit.segments()["copy_number"].to_list() == copies
    assert fit.summary()["purity"] == pytest.approx(0.4, abs=0.05)


def test_a_male_has_one_x(genome):
    x = np.repeat([-1, np.log2((0.6 * 2 + 0.4) / 2)], [70, 30])
    fit = rjacgh.fit(genome(x, 2), purity=0.6, ploidy=2)
    assert fit.segments().filter(pl.col.chrom >= "chrX")["copy_number"].to_list() == [1, 2, 1]


def test_amplifications_and_deep_deletions_are_marked(genome):
    fit = rjacgh.fit(genome(chr1=-2, chr2=-0.9, chr3=0.9, chr4=2, chr9=0))
    assert fit.segments()["event"].to_list()[:5] == [
        "deep_deletion",
        None,
        None,
        "amplification",
        None,
    ]
    impure = fit.relabel(purity=0.45).segments()
    assert impure["event"].to_list()[:5] == ["deep_deletion"] * 2 + ["amplification"] * 2 + [None]
