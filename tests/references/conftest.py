import numpy as np
import polars as pl
import pytest

import rjacgh
from rjacgh.data.probes import to_probes
from rjacgh.prepare import prepare
from rjacgh.references import sources
from rjacgh.settings import Settings

NAMES = [*map(str, range(1, 9)), "X", "Y"]


class Assay:
    """Ten chromosomes of 300 abutting bins, with a depth, GC content and two wavy components."""

    def __init__(self, depth=200, spread=0.5, components=0.2, seed=0):
        self.rng = rng = np.random.default_rng(seed)
        self.chrom = np.repeat(NAMES, 300)
        start = np.tile(np.arange(300), 10) * 10_000 + 1
        gc = 0.45 + self.wavy(0.05)
        self.place = pl.DataFrame({"chrom": self.chrom, "start": start, "end": start + 9999})
        self.track = self.place.with_columns(gc=gc)
        self.depth = depth * 2 ** rng.normal(0, spread, 3000)
        self.patterns = np.array([self.wavy(components), self.wavy(components), 4 * (gc - 0.45)])

    def wavy(self, sd):
        slow = np.convolve(self.rng.normal(size=3059), np.ones(60) / 60**0.5, "valid")
        return sd * (slow + self.rng.normal(size=3000)) / 2**0.5

    def counts(self, level=0.0, male=False, noise=0.0, loadings=None):
        copies = np.select([self.chrom == "X", self.chrom == "Y"], [2 - male, male + 0.004], 2)
        loadings = self.rng.normal(size=3) if loadings is None else np.array(loadings)
        bias = loadings @ self.patterns + self.rng.normal(0, noise, 3000)
        return self.rng.poisson(self.depth * copies / 2 * 2 ** (level + bias))

    def table(self, **columns):
        return self.place.with_columns(**columns)

    def normals(self, n, males=None):
        males = n // 2 if males is None else males
        return self.table(**{f"N{i}": self.counts(male=i < males) for i in range(n)})

    @staticmethod
    def event(first, last, height):
        return np.where((np.arange(3000) >= first) & (np.arange(3000) < last), height, 0.0)


@pytest.fixture(scope="session")
def make_assay():
    return Assay


@pytest.fixture
def assay():
    return Assay()


@pytest.fixture(scope="session")
def reference():
    """Of 24 normals of the default assay."""
    return rjacgh.build_reference(Assay().normals(24))


@pytest.fixture(scope="session")
def prepared():
    """A sample's signal, without sampling."""

    def signal(data, reference=None, tracks=None, sample=None):
        probes = to_probes(data, sample=sample)
        return prepare(probes, Settings(), sources=sources(reference, tracks))

    return signal


@pytest.fixture(scope="session")
def adjusted(prepared):
    """A value for each row, with the median of the autosomes of an `Assay` at 0."""

    def values(*given, **named):
        found = prepared(*given, **named).table["adjusted"].to_numpy()
        return found - np.nanmedian(found[:2400])

    return values
