"""The sampler segments on ratios and alleles at once."""

import numpy as np
import polars as pl
import pytest

import rjacgh

#: Probes, level and lesser share. The second block is copy-neutral LOH, and the fourth is 2+2.
BLOCKS = [(900, 0, 0.5), (150, 0, 0.2), (950, 0, 0.5), (500, 0.7, 0.5), (500, 0.7, 0.3)]
COUNTS, LEVELS, SHARES = zip(*BLOCKS, strict=True)


def table(heterozygous=1.0, seed=3):
    rng, n = np.random.default_rng(seed), sum(COUNTS)
    share = np.where(rng.random(n) < heterozygous, np.repeat(SHARES, COUNTS), 0.002)
    alt = rng.binomial(70, np.where(rng.random(n) < 0.5, share, 1 - share))
    return pl.DataFrame(
        {
            "chrom": np.repeat(["1", "2"], [2000, 1000]),
            "pos": 1 + 100_000 * np.r_[:2000, :1000],
            "log2": np.repeat(LEVELS, COUNTS) + rng.normal(0, 0.2, n),
            "ref": 70 - alt,
            "alt": alt,
        }
    )


@pytest.mark.parametrize("heterozygous", [1.0, 0.4])
@pytest.mark.parametrize("scope", ["genome", "chromosome"])
def test_segments_end_where_only_the_alleles_change(heterozygous, scope):
    fit = rjacgh.fit(table(heterozygous), scope=scope)
    assert fit.draws.converged
    np.testing.assert_allclose(fit.segments()["n_probes"], COUNTS, atol=8)
    shares = fit.draws.average(fit.draws.by_row(fit.draws.shares))
    middles = np.cumsum(COUNTS) - np.array(COUNTS) // 2
    np.testing.assert_allclose(shares[middles], SHARES, atol=0.025)
    breakpoints = fit.breakpoints()
    assert breakpoints["chrom"].to_list() == ["1", "1", "2"]
    assert breakpoints["step"].null_count() == 3


def test_without_the_alleles_those_changes_are_not_seen():
    fit = rjacgh.fit(table(), alleles=False)
    assert fit.draws.shares is None
    assert fit.segments()["n_probes"].to_list() == [2000, 1000]


def test_the_shares_are_saved(tmp_path):
    fit = rjacgh.fit(table())
    fit.save(tmp_path / "a.rjacgh")
    assert rjacgh.load(tmp_path / "a.rjacgh").segments().equals(fit.segments())
