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


def panel(empty_targets, empty_off_target=0.0, n=400, named=True):
    """Exons 5 kb apart, with a wide off-target bin after every second one."""
    rng = np.random.default_rng(1)
    start = np.arange(n) * 5000 + 10**6
    targets = pl.DataFrame({"start": start, "end": start + 200, "log2": rng.normal(0, 0.08, n)})
    targets = with_values(targets, empty_targets, -20).with_columns(probe=pl.lit("G"))
    wide = targets.gather_every(2).with_columns(
        start=pl.col("end") + 10,
        end=pl.col("end") + 4700,
        log2=np.where(rng.random(n // 2) < empty_off_target, -20, rng.normal(0, 0.08, n // 2)),
        probe=pl.lit("Antitarget"),
    )
    bins = pl.concat([targets, wide] if empty_off_target else [targets])
    return bins.with_columns(chrom=pl.lit("9")).drop([] if named else "probe")


@pytest.mark.parametrize("length", [4, 7, 8, 9, 10, 11, 14])
def test_a_deleted_gene_may_be_most_of_a_small_panel(length):
    fit = rjacgh.fit(panel(range(3, 3 + length), n=20))
    lost = fit.segments().filter(pl.col("call") != "normal")
    assert lost.select("n_probes", "event").rows() == [(length, "deep_deletion")]


@pytest.mark.parametrize("named", [True, False])
@pytest.mark.parametrize("share", [0.6, 0.9, 1])
def test_empty_off_target_bins_hide_no_deleted_gene(share, named):
    probes = rjacgh.fit(panel(range(100, 109), share, named=named)).probes()
    lost = probes.filter(pl.col("end") - pl.col("start") == 200)["call"] == "loss"
    assert lost.arg_true().to_list() == list(range(100, 109))


@pytest.mark.parametrize("share", [0.02, 0.1, 0.25, 0.39, 0.41, 0.6])
def test_bins_that_drop_out_at_random_make_no_loss_and_hide_none(share):
    scattered = np.flatnonzero(np.random.default_rng(0).random(3000) < share)
    fit = rjacgh.fit(panel([*scattered, *range(1000, 1040)], n=3000))
    (lost,) = fit.segments().filter(call="loss")["n_probes"]
    assert 40 <= lost <= 50


@pytest.mark.parametrize(("length", "every"), [(6, 50), (11, 24)])
def test_several_deleted_genes_do_not_explain_each_other(length, every):
    firsts = range(10, 380, every)
    rows = [first + i for first in firsts for i in range(length)]
    fit = rjacgh.fit(panel(rows))
    assert set(fit.probes()["call"].gather(rows)) == {"loss"}
    assert fit.segments().filter(call="loss").height == len(firsts)


def test_empty_bins_do_not_shrink_the_noise():
    """Or else the wobbles of the few other exons would be gains."""
    others = [22, 10, 1, -131, -14, -24, -67, -83, -100, -81, 41]
    values = np.insert(np.array(others) / 1000, 5, [-20] * 9)
    calls = rjacgh.fit(values, pos=np.arange(20) * 5000).segments()["call"]
    assert calls.to_list() == ["normal", "loss", "normal"]


def test_more_empty_bases_than_a_cell_survives_are_uncovered(genome):
    centromeres = [row for first in range(40, 800, 100) for row in range(first, first + 12)]
    fit = rjacgh.fit(with_values(genome(), centromeres, -20))
    assert fit.summary()["n_uncovered"] == len(centromeres)
    assert set(fit.segments()["call"].drop_nulls()) == {"normal"}
