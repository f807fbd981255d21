import numpy as np
import polars as pl
import pytest

from rjacgh import Settings
from rjacgh.data.probes import to_probes
from rjacgh.prepare import prepare


def _pair(
    *, lesser=(0.5, 0.5, 0.3, 0.02), size=1000, depth=80, bias=1.0, foreign=0.0, seed=1, names=None
):
    """A tumour and its normal, with one lesser share for each chromosome.

    ``foreign`` is another person's share of the tumour's DNA. ``genotype`` is truth.
    """
    rng, n = np.random.default_rng(seed), size * len(lesser)
    frequency = rng.beta(1.2, 1.2, n)
    genotype, other = rng.binomial(2, frequency), rng.binomial(2, frequency)
    b = np.repeat(lesser, size)
    share = np.where(genotype == 1, np.where(rng.random(n) < 0.5, b, 1 - b), genotype / 2)

    def reads(share):
        total = rng.poisson(depth * rng.lognormal(0, 0.3, n))
        alt = rng.binomial(total, (bias * share / (bias * share + 1 - share)).clip(0.002, 0.998))
        return total - alt, alt

    ref, alt = reads((1 - foreign) * share + foreign * other / 2)
    normal_ref, normal_alt = reads(genotype / 2)
    return pl.DataFrame(
        {
            "chrom": np.repeat(names or [f"chr{i + 1}" for i in range(len(lesser))], size),
            "pos": np.tile(np.arange(1, size + 1) * 50_000, len(lesser)),
            "log2": rng.normal(0, 0.1, n).round(3),
            "ref": ref,
            "alt": alt,
            "normal_ref": normal_ref,
            "normal_alt": normal_alt,
            "genotype": genotype,
        }
    )


@pytest.fixture(scope="session")
def pair():
    return _pair


def _tumour(chromosomes, purity, *, size=300, depth=80, heterozygous=1.0, seed=1, sample="T"):
    """Sites 400 kb apart, on chromosomes that are each a state or a list of equal parts.

    A state is major and minor copies, then perhaps the share of the tumour cells that have them;
    the others have 1+1.
    """
    rng, parts = np.random.default_rng(seed), []
    for states in (each if isinstance(each, list) else [each] for each in chromosomes):
        copies = [1 + (np.array(s[:2]) - 1) * purity * (*s, 1)[2] for s in states]
        parts.append(np.repeat(copies, size // len(states), axis=0))
    copies = np.concatenate(parts)
    n, side = len(copies), rng.integers(2, size=len(copies))
    share = copies[np.arange(n), side] / copies.sum(1)
    share = np.where(rng.random(n) < heterozygous, share, side).clip(0.002, 0.998)
    alt = rng.binomial(depth, share)
    log2 = np.log2(copies.sum(1)) + rng.normal(0, 0.15, n)
    return pl.DataFrame(
        {
            "sample": sample,
            "chrom": (1 + np.arange(n) // size).astype(str),
            "pos": 1 + 400_000 * (np.arange(n) % size),
            "log2": log2 - np.median(log2),
            "ref": depth - alt,
            "alt": alt,
        }
    )


@pytest.fixture(scope="session")
def tumour():
    return _tumour


@pytest.fixture(scope="session")
def prepared():
    def signal(table, sites=None, **options):
        sites = None if sites is None else to_probes(sites)
        return prepare(to_probes(table), Settings(**options), sites)

    return signal
