"""A sample's flags go wherever its calls go."""

import polars as pl
import pytest

import rjacgh
from rjacgh.cli import main


@pytest.fixture
def samples(genome):
    halves = {f"chr{i}": 0.6 for i in range(1, 5)}
    tables = {"fine": genome(chr2=1), "noisy": genome(chr2=3, noise=0.9), "split": genome(**halves)}
    return pl.concat(table.with_columns(sample=pl.lit(name)) for name, table in tables.items())


def test_flags_reach_the_terminal_the_tables_and_the_vcf(samples, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    samples.write_csv("in.csv")
    expected = {"fine": None, "noisy": "poor_quality", "split": "ambiguous_baseline"}
    for how in ("fitted", "unchanged"):
        assert main(["call", "in.csv", "-o", "out"]) == 0
        said = capsys.readouterr().err
        assert "warning: poor_quality in 1 sample: 'noisy' (noise 0." in said
        assert "warning: ambiguous_baseline in 1 sample: 'split'." in said
        assert f"samples: 3 {how}; 2 flagged." in said

    assert main(["regions", "out", "chr2:1-9M", "-o", "genes.tsv"]) == 0
    for name in ("out/summary.tsv", "genes.tsv"):
        assert dict(pl.read_csv(name, separator="\t")["sample", "flags"].rows()) == expected

    assert main(["export", "out", "-o", "calls.vcf"]) == 0
    text = (tmp_path / "calls.vcf").read_text()
    records = pl.read_csv(text.encode(), separator="\t", comment_prefix="##")
    for name, flag in expected.items():
        assert set(records.filter(pl.col(name) != ".")["FILTER"]) == {flag or "PASS"}
        assert f"##FILTER=<ID={flag or 'PASS'}," in text


def test_a_baseline_lifts_the_flag(samples, caplog):
    fit = rjacgh.fit(samples, sample="split")
    assert fit.flags == ["ambiguous_baseline"] and "give ploidy or baseline" in caplog.text
    assert fit.relabel(baseline=0).flags == []


def test_many_samples_share_a_line(genome):
    tables = [genome(chr2=0.15, seed=i).with_columns(sample=pl.lit(f"s{i}")) for i in range(12)]
    with pytest.warns(
        rjacgh.ConvergenceWarning, match=r"not_converged in \d+ samples.* more"
    ) as said:
        rjacgh.fit_cohort(tables, burn_in=0, draws=4)
    assert len(said) == 1


def test_a_real_poor_sample_is_flagged(shared):
    probes = rjacgh.read(shared / "data/formats/cnvkit_amplicon.cnr")
    assert "poor_quality" in rjacgh.fit(probes).flags
