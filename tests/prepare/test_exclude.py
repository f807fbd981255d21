import numpy as np
import polars as pl
import pytest

import rjacgh
from rjacgh.cli import main
from rjacgh.errors import InputError

ARTEFACT = np.repeat([0, 1.5, 0], [40, 5, 55])
REGION = "chr2:40,100,001-44,100,001"


def excluded(fit):
    return fit.probes().filter(set_aside="excluded")


def test_excluded_probes_get_no_call_however_few(genome, tmp_path):
    probes = genome(chr2=ARTEFACT)
    assert "gain" in rjacgh.fit(probes).segments()["call"]
    rjacgh.fit(probes, exclude=REGION).save(tmp_path / "fit")
    fit = rjacgh.load(tmp_path / "fit")
    assert fit.settings.exclude == ("2:40100001-44100001",)
    assert excluded(fit).select("chrom", "call", "p_gain").rows() == [("chr2", None, None)] * 5
    assert set(fit.segments()["call"]) == {"normal"}
    assert fit.segments()["n_probes"].sum() == 795
    assert fit.summary()["n_excluded"] == 5
    assert fit.regions("chr2:41M-43M").select("evidence", "call").row(0) == ("none", None)


def test_every_form_of_regions_gives_the_same_settings(genome, tmp_path):
    (bed := tmp_path / "blacklist.bed").write_text("2\t42000000\t44100001\n2\t40100000\t43000000\n")
    frame = pl.DataFrame({"chrom": ["2"], "start": [40_100_001], "end": [44_100_001]})
    forms = [REGION, [REGION], {"a": REGION}, [(2, 40_100_001, 44_100_001)], bed, str(bed), frame]
    assert len({rjacgh.fit(genome(), exclude=form, draws=8).settings for form in forms}) == 1
    assert rjacgh.fit(genome(), exclude=[]).settings == rjacgh.Settings()


def test_a_bin_is_excluded_by_one_base(genome):
    regions = ["1:1100000-1100000", "1:5100001-5100001", "1:1-100000", "77:1-9M", "23:1-2M"]
    found = excluded(rjacgh.fit(genome(0, bins=True), exclude=regions, build="hg19"))
    assert found["start"].to_list() == [100_001, 5_100_001, 100_001, 1_100_001]


def test_excluded_values_sway_nothing(genome):
    tables = [genome(0, chr2=ARTEFACT * size, chr3=0.5) for size in (0, -20)]
    first, second = (rjacgh.fit(table, exclude=REGION).segments() for table in tables)
    assert first.equals(second)


def test_call_fits_again_when_the_list_changes(genome, tmp_path, capsys):
    genome(chr2=ARTEFACT).write_csv(path := tmp_path / "t.csv")
    bed, out = tmp_path / "list.bed", tmp_path / "out"
    for end, how, count in ((45, "fitted", 6), (45, "unchanged", 6), (47, "fitted", 8)):
        bed.write_text(f"chr2\t40000000\t{end}000000\n")
        words = ["call", path, "-o", out, "--exclude", bed, "--exclude", "1:1-1M"]
        assert main([*map(str, words)]) == 0
        assert f"1 {how}" in capsys.readouterr().err
        assert excluded(rjacgh.load(out)["t"]).height == count


def test_bad_lists_are_refused(genome):
    with pytest.raises(InputError, match="nowhere"):
        rjacgh.fit(genome(), exclude="nowhere.bed")
    with pytest.raises(InputError, match="excluded"):
        rjacgh.fit(genome().filter(chrom="chr1"), exclude="1:1-200M")
    with pytest.raises(InputError, match="exclude"):
        rjacgh.Settings(exclude="list.bed")
