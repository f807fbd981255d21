"""Sentinels and weights, from the table to the calls."""

import numpy as np
import polars as pl
import pytest

import rjacgh

MODELS = pytest.mark.parametrize("model", ["robust", "paper"])
GAIN = np.repeat([0, 0.3, 0], [40, 17, 43])


def with_values(probes, rows, value):
    return probes.with_columns(probes["log2"].clone().scatter(rows, value))


@MODELS
@pytest.mark.parametrize("sentinel", [-20, -28, -1022, -np.inf])
@pytest.mark.parametrize("rows", [[110], [110, 180], [110, 111]])
def test_one_or_two_sentinels_change_no_call_elsewhere(genome, model, sentinel, rows):
    clean = genome(chr2=GAIN, noise=0.08)
    before, after = (
        np.delete(rjacgh.fit(probes, model=model).probes()["call"].to_numpy(), rows)
        for probes in (clean, with_values(clean, rows, sentinel))
    )
    assert (before == "gain").sum() >= 16
    assert (before == after).all()


@MODELS
@pytest.mark.parametrize("length", [3, 6])
def test_a_run_of_sentinels_is_a_deep_deletion(genome, model, length):
    fit = rjacgh.fit(with_values(genome(chr2=GAIN), range(110, 110 + length), -20), model=model)
    found = fit.segments().filter(pl.col.call != "normal", chrom="chr2")
    assert found.select("call", "event").rows() == [("loss", "deep_deletion"), ("gain", None)]
    assert found["n_probes"][0] == length


def test_cdkn2a_is_a_deep_deletion(shared):
    fit = rjacgh.fit(rjacgh.read(shared / "data/formats/cnvkit_amplicon.cnr"))
    gene = fit.regions("chr9:21,967,751-21,995,300").row(0, named=True)
    assert (gene["n_probes"], gene["event"]) == (7, "deep_deletion")
    assert gene["p_all_loss"] > 0.95
    assert fit.summary()["quality"] == "poor"


@MODELS
def test_weights_decide_how_much_a_probe_says(genome, calls, model):
    probes, stretch = genome(chr2=2 * GAIN), pl.int_range(pl.len()).is_between(140, 156)

    def fitted(weight):
        return rjacgh.fit(
            probes.with_columns(weight=pl.when(stretch).then(weight).otherwise(1.0)), model=model
        )

    assert calls(fitted(1), "chr2") == {"normal", "gain"}
    assert calls(fitted(1e-4), "chr2") == calls(fitted(0), "chr2") == {"normal"}
    with pytest.raises(rjacgh.InputError, match="row 141"):
        fitted(-1)
