import numpy as np
import polars as pl
import pytest

SIZE = 150
#: The copies of each allele, by chromosome or by its halves.
TRUNK = [
    [(2, 1), (1, 1)], (1, 1), [(1, 0), (1, 1)], (1, 1), (2, 1), [(1, 1), (1, 0)], (1, 1), (2, 0),
    [(1, 1), (3, 1)], (1, 1), (1, 0), (1, 1), [(1, 0), (2, 1)], (1, 1),
]  # fmt: skip


def _sample(name, purity, *, changes=None, person=1, common=0.0, lean=0.0, trunk=TRUNK, step=1):
    """Sites 700 kb apart. ``changes`` gives chromosomes other copies.

    ``common`` is the sd of waves, and ``lean`` that of the sites' errors, that all samples share.
    """
    own = np.random.default_rng([person, *name.encode()])
    shared = np.random.default_rng(person)
    chromosomes = dict(enumerate(trunk, 1)) | (changes or {})
    parts = (each if isinstance(each, list) else [each] for each in chromosomes.values())
    copies = np.concatenate([np.repeat(each, SIZE // len(each), axis=0) for each in parts])
    mixed, n = 1 + purity * (copies - 1), len(copies)
    side, genotype = shared.integers(2, size=n), shared.choice(3, n, p=[0.1, 0.7, 0.2])
    share = mixed[np.arange(n), side] / mixed.sum(1) + lean * shared.normal(size=n)
    alt = own.binomial(150, np.where(genotype == 1, share, genotype / 2).clip(0.002, 0.998))
    normal_alt = shared.binomial(150, (genotype / 2).clip(0.002, 0.998))
    waves = common * np.convolve(shared.normal(size=n), np.ones(25) / 5, "same")
    log2 = np.log2(mixed.sum(1)) + waves + own.normal(0, 0.1, n)
    table = pl.DataFrame({
        "sample": name, "chrom": (1 + np.arange(n) // SIZE).astype(str),
        "pos": 1 + 700_000 * (np.arange(n) % SIZE), "log2": log2 - np.median(log2),
        "ref": 150 - alt, "alt": alt, "normal_ref": 150 - normal_alt, "normal_alt": normal_alt,
    })  # fmt: skip
    return table.gather_every(step)


@pytest.fixture(scope="session")
def sample():
    return _sample


@pytest.fixture(scope="session")
def ratios():
    return lambda *given, **options: _sample(*given, **options)[:, :4]


@pytest.fixture(scope="session")
def states():
    """The major and minor copies at each probe of the trunk."""
    parts = (each if isinstance(each, list) else [each] for each in TRUNK)
    return np.concatenate([np.repeat(each, SIZE // len(each), axis=0) for each in parts])
