"""The likelihood of a stretch of sites, and the noise that is fitted for it."""

import numpy as np
import polars as pl
import pytest

from rjacgh import _core
from rjacgh.data.probes import to_probes
from rjacgh.prepare import prepare
from rjacgh.settings import Settings

LESSER = np.repeat([0.5, 0.3, 0.5, 0.1, 0.42, 0.5], 1000)
GRID = np.linspace(0, 0.5, 101)


def alleles_of(dispersion, depth=80, heterozygous=1.0, bias=0.94, seed=1):
    rng, n = np.random.default_rng(seed), len(LESSER)
    share = np.where(rng.random(n) < heterozygous, LESSER, 0.003)
    share = np.where(rng.random(n) < 0.5, share, 1 - share)
    share = bias * share / (bias * share + 1 - share)
    size = 1 / dispersion - 1
    alt = rng.binomial(depth, rng.beta(share * size, (1 - share) * size))
    table = pl.DataFrame(
        {"chrom": "1", "pos": 1 + 10**6 * np.arange(n), "log2": 0.0, "ref": depth - alt, "alt": alt}
    )
    return prepare(to_probes(table), Settings()).alleles


def table_of(alleles, borders=range(0, 6001, 1000)):
    return _core.allele_table(alleles, np.array(borders, np.uint32), GRID)


@pytest.mark.parametrize("heterozygous", [1.0, 0.4])
@pytest.mark.parametrize("dispersion", [0.003, 0.02])
def test_the_dispersion_and_each_share_are_recovered(dispersion, heterozygous):
    alleles = alleles_of(dispersion, heterozygous=heterozygous)
    assert alleles.genotyped == (heterozygous == 1)
    variance = dispersion + (1 - dispersion) / 80
    # A variance from n sites has a relative error of √(2/n).
    tolerance = 4 * np.sqrt(2 / (3000 * heterozygous))
    assert 1 / alleles.precision[0] == pytest.approx(variance, rel=tolerance)
    table = table_of(alleles)
    truth = table[np.arange(6), np.rint(200 * LESSER[::1000]).astype(int)]
    assert (table.max(axis=1) - truth < 6).all()
    assert (table[[1, 3, 4], -1] < truth[[1, 3, 4]] - 20).all()


def test_the_table_is_the_sum_of_the_sites_formula():
    alleles = alleles_of(0.01, heterozygous=0.5)
    x, n = alleles.share[:50, None].astype(float), alleles.precision[:50, None]
    likelihood = alleles.other[:50, None].astype(float)
    for share in (GRID, 1 - GRID):
        f = 0.003 + 0.994 * alleles.bias * share / (alleles.bias * share + 1 - share)
        likelihood = (
            likelihood + 0.5 * ((f**x * (1 - f) ** (1 - x)) / (x**x * (1 - x) ** (1 - x))) ** n
        )
    table = table_of(alleles, [0, 20, 20, 50])
    np.testing.assert_allclose(table.sum(axis=0), np.log(likelihood).sum(axis=0), atol=1e-2)
    assert not table[1].any()
