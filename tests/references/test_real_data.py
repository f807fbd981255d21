"""Known answers in real counts. benchmarks/references.py has the full figures."""

import numpy as np
import polars as pl
import pytest

import rjacgh
from rjacgh.data.probes import by_sample


@pytest.fixture
def levels(shared, prepared):
    """Each sample's level in a region, against its own cohort."""

    def of(name, start, end):
        counts = rjacgh.read(shared / f"data/panels/{name}.tsv.gz")
        reference, inside = rjacgh.build_reference(counts), pl.col("start").is_between(start, end)
        return {
            sample: prepared(own, reference).table.filter(inside)["adjusted"].median()
            for sample, own in by_sample(counts)
        }

    return of


def test_carriers_of_a_spiked_loss(shared, levels):
    found = levels("codex2_spikein_counts", 1_580_000, 1_620_000)
    truth = pl.read_csv(shared / "data/panels/codex2_spikein_counts.truth.tsv.gz", separator="\t")
    assert {sample for sample, level in found.items() if level < -0.5} == set(truth["sample"])


def test_copies_of_gstt1(levels):
    found = levels("cnmops_1000g_chr22_counts", 24_370_000, 24_390_000)
    copies = {sample: n for sample, level in found.items() if (n := round(2 * 2**level)) != 2}
    one = ("NA07347", "NA11918", "NA11930", "NA12399", "NA12400", "NA12889")
    assert copies == {"NA12829": 0, "NA12842": 0, **dict.fromkeys(one, 1)}


def test_rhd_is_deleted_in_one_exome(levels):
    found = levels("exomedepth_chr1_counts", 25_599_000, 25_656_000)
    assert [sample for sample, level in found.items() if level < -2] == ["Exome1"]


def test_plasma_agrees_with_ichorcna(shared, prepared):
    counts = rjacgh.read(shared / "data/formats/MBC_315.ctDNA.reads.wig")
    ours = prepared(counts, tracks=shared / "data/tracks/track_hg19_1000kb.tsv.gz").table
    theirs = rjacgh.read(shared / "data/formats/ichorcna_MBC_315.correctedDepth.txt")
    both = ours.join(theirs, on=["chrom", "start"]).select("adjusted", "log2_right").drop_nulls()
    assert both.height > 2400
    assert np.corrcoef(both.to_numpy().T)[0, 1] > 0.93


def test_cnvkits_files_match_the_table_of_their_logs(shared, prepared):
    reference = rjacgh.build_reference(shared / "data/panels/cnn")
    assert reference.summary()["sample"].to_list() == ["TR_01_T", "TR_02_N", "TR_04_N", "TR_06_N"]
    table = rjacgh.read(shared / "data/panels/melanoma_cases.tsv.gz", sample="TR_01_T")
    reference = rjacgh.build_reference(shared / "data/panels/melanoma_normals.tsv.gz")
    files = rjacgh.read(shared / "data/panels/cnn/TR_01_T.targetcoverage.cnn.gz")
    values = [prepared(each, reference).table["adjusted"] for each in (table, files)]
    assert (values[0] - values[1]).abs().median() < 0.005
