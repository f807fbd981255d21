"""The cohort analyses on public data, with short chains."""

import numpy as np
import polars as pl
import pytest

import rjacgh

pytest.importorskip("scipy")
pytestmark = pytest.mark.filterwarnings("ignore::rjacgh.RjacghWarning")


@pytest.fixture(scope="module")
def real(shared):
    return shared / "data" / "real"


def fitted(path):
    return rjacgh.fit_cohort(rjacgh.read(path), chains=2, burn_in=100, draws=50)


@pytest.fixture(scope="module")
def breast(real):
    return fitted(real / "horlings_breast.tsv.gz")


def test_colorectal_has_its_known_gains_and_losses(real):
    found = fitted(real / "colorectal.tsv.gz").recurrent()
    centromere = pl.col("chrom").replace_strict({"8": 45, "17": 22, "18": 16, "20": 28}, default=0)
    arm = pl.when(pl.col("peak") < centromere * 1e6).then(pl.lit("p")).otherwise(pl.lit("q"))
    arms = set(found.filter(kind="broad").select(pl.col("chrom") + arm, "alteration").rows())
    assert {
        ("8q", "gain"),
        ("20q", "gain"),
        ("8p", "loss"),
        ("17p", "loss"),
        ("18q", "loss"),
    } <= arms
    assert found.height < 20


def test_her2_status_goes_with_17q12(real, breast):
    found = breast.associate(real / "horlings_breast.pheno.tsv.gz", "HER2")
    best = found.sort("p_value").row(0, named=True)
    assert best["chrom"] == "17" and abs(best["start"] - 37_860_000) < 200_000  # ERBB2
    assert best["q_value"] < 0.05 and best["effect"] > 0


def test_expression_follows_copy_number(real):
    found = fitted(real / "pollack_chr16.tsv.gz").cis(real / "pollack_chr16.expr.tsv.gz")
    assert found.height == 240 and (found["correlation"] > 0).mean() > 0.7
    assert found.filter(pl.col("q_value") < 0.05)["correlation"].min() > 0


def test_receptor_status_can_be_predicted(real, breast):
    pytest.importorskip("sklearn")
    from sklearn.linear_model import LogisticRegression
    from sklearn.model_selection import cross_val_score

    patients = pl.read_csv(real / "horlings_breast.pheno.tsv.gz", separator="\t", null_values="NA")
    table = breast.matrix(breast.bins(200), value="call").fill_null(0)
    table = table.join(patients.select("sample", "ER_pos").drop_nulls(), on="sample").sort("sample")
    x, y = table.drop("sample", "ER_pos").to_numpy(), table["ER_pos"].to_numpy()
    true, shuffled = (
        cross_val_score(LogisticRegression(), x, labels, scoring="roc_auc").mean()
        for labels in (y, np.random.default_rng(1).permutation(y))
    )
    assert true > max(0.7, shuffled + 0.1)
