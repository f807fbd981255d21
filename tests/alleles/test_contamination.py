import polars as pl
import pytest

import rjacgh

c = pl.col
NORMAL = ("normal_ref", "normal_alt")
INPUTS = {
    "normal": lambda t: t,
    "heterozygous": lambda t: t.filter(genotype=1),
    "counts": lambda t: t.drop(NORMAL),
    "frequencies": lambda t: t.select("chrom", "pos", "log2", baf=c("alt") / (c("ref") + c("alt"))),
}
#: Lesser shares: pure LOH, impure LOH and mosaics, and a genome in short segments.
CLEAN = [[0, 0, 0.5, 0.33], [0.05] * 4, [0.1, 0.2, 0.5, 0.42], [0.5, 0.25] * 25]


@pytest.mark.parametrize("form", INPUTS)
@pytest.mark.parametrize("lesser", CLEAN)
def test_imbalance_is_no_contamination(pair, prepared, form, lesser):
    found = prepared(INPUTS[form](pair(lesser=lesser, size=8000 // len(lesser)))).alleles
    assert found.contamination < 0.01 and not found.contaminated


@pytest.mark.parametrize(
    ("form", "foreign"),
    [
        *((form, share) for form in ("normal", "counts", "frequencies") for share in (0.1, 0.4)),
        ("heterozygous", 0.4),
        ("normal", 0.7),
    ],
)
def test_another_person_is_found_and_measured(pair, prepared, form, foreign):
    """The tolerance is half a step of the grid, which is wider than the sampling error."""
    found = prepared(INPUTS[form](pair(foreign=foreign, size=2000))).alleles
    assert found.contaminated and found.contamination == pytest.approx(foreign, abs=0.04)


def test_mutations_are_no_contamination(pair, prepared):
    table = pair(size=2000)
    mutated = (c("genotype") == 0) & (c("pos") % 150_000 == 0)
    table = table.with_columns(alt=pl.when(mutated).then(c("ref") // 8).otherwise("alt"))
    assert prepared(table).alleles.contamination == 0
    assert prepared(table.drop(NORMAL)).alleles.contamination == 0


def test_few_sites_tell_nothing(pair, prepared):
    assert prepared(pair(foreign=0.3, size=20)).alleles.contamination is None


def test_it_is_reported_and_saved(pair, caplog, tmp_path):
    rjacgh.fit(pair(foreign=0.24)).save(tmp_path / "a.rjacgh")
    fit = rjacgh.load(tmp_path / "a.rjacgh")
    assert "is another person's" in caplog.text and "contaminated" in fit.flags
    assert fit.summary()["contaminated"] and "! Contamination  About 2" in repr(fit)
