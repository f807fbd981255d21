"""No value is set aside in silence, and cleaning comes before any correction."""

import logging

import numpy as np
import polars as pl
import pytest

import rjacgh
from rjacgh import readers

ROW = pl.int_range(pl.len())


def where(rows, value, column="log2"):
    return pl.when(rows).then(value).otherwise(column).alias(column)


CASES = {
    "missing": (lambda t: t.with_columns(where(ROW < 7, None)), 7),
    "zero_weight": (lambda t: t.with_columns(weight=(ROW >= 9) * 1.0), 9),
    "uncovered": (lambda t: t.with_columns(where(ROW % 2 == 0, -20.0)), 400),
    "duplicate": (lambda t: pl.concat([t, t.head(5)]), 5),
    "zero_for_missing": (lambda t: t.with_columns(where(ROW % 4 == 0, 0.0)), 200),
    "split_bin": (lambda t: pl.concat([t, t.with_columns(pl.col("start", "end") + 1)]), 800),
    "absent_y": (
        lambda t: pl.concat([t, t.head(100).with_columns(pl.col("log2") - 8, chrom=pl.lit("Y"))]),
        100,
    ),
}


@pytest.mark.parametrize("reason", CASES)
def test_each_reason_is_in_the_table_the_summary_and_the_log(genome, caplog, reason):
    change, count = CASES[reason]
    with caplog.at_level(logging.INFO, "rjacgh"):
        fit = rjacgh.fit(change(genome()))
    assert fit.probes()["set_aside"].drop_nulls().to_list() == [reason] * count
    assert fit.summary()[f"n_{reason}"] == fit.summary()["n_set_aside"] == count
    (record,) = caplog.records
    assert f"set aside {count} of" in record.message and f"({reason}: {count})" in record.message
    is_stated = reason in ("missing", "zero_weight", "absent_y")
    assert record.levelno == (logging.INFO if is_stated else logging.WARNING)


def test_clean_data_lose_nothing(genome, caplog):
    with caplog.at_level(logging.INFO, "rjacgh"):
        assert rjacgh.fit(genome()).summary()["n_set_aside"] == 0
    assert not caplog.records


def test_zeros_are_set_aside_before_gc_moves_them(genome):
    gc = np.random.default_rng(0).normal(0.42, 0.05, 800)
    biased = genome(chr2=0.5).with_columns(pl.col("log2") + 2 * (gc - 0.42), gc=gc)
    zeros, blanks = (rjacgh.fit(biased.with_columns(where(ROW % 3 == 0, x))) for x in (0.0, None))
    assert zeros.summary()["covariate_sd"] > 0.05
    assert zeros.probes()["p_gain"].equals(blanks.probes()["p_gain"])


def test_counts_and_calls_are_not_fitted_as_ratios():
    with pytest.raises(rjacgh.InputError, match="counts"):
        rjacgh.fit(np.random.default_rng(0).poisson(12, 100))
    with pytest.raises(rjacgh.InputError, match="table of calls"):
        rjacgh.fit(np.repeat([-1022, 0, -1022], 200))


def test_readers_leave_counts_as_counts(tmp_path):
    path = tmp_path / "counts.tsv"
    path.write_text("chrom\tpos\ttumour\tblood\n1\t1\t200\t100\n1\t9\t204\t102\n1\t20\t392\t98\n")
    measured = readers.read(path, normal="blood")
    assert measured[:, 4:].to_dict(as_series=False) == {
        "count": [200, 204, 392],
        "normal_count": [100, 102, 98],
    }
    assert rjacgh.read(path, normal="blood")["log2"].to_list() == [0, 0, 1]
