"""Fixtures that all tests share."""

from pathlib import Path

import numpy as np
import polars as pl
import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """The folder of real data and benchmark sets, which is not distributed with the source."""
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not (folder / "data").is_dir():
        pytest.skip("the real data sets (../shared) are not distributed with the source")
    return folder


def _genome(x=None, y=None, *, noise=0.1, bins=False, seed=1, **shifts):
    """Eight autosomes and, given their levels, X and Y; each has 100 probes, a megabase apart."""
    levels = {f"chr{i}": 0 for i in range(1, 9)} | {"chrX": x, "chrY": y} | shifts
    levels = {name: np.broadcast_to(v, 100) for name, v in levels.items() if v is not None}
    values = np.concatenate(list(levels.values()))
    start = np.tile(np.arange(100) * 10**6 + 100_001, len(levels))
    return pl.DataFrame(
        {
            "chrom": np.repeat(list(levels), 100),
            "start": start,
            "end": start + (10**6 - 1) * bins,
            "log2": values + np.random.default_rng(seed).normal(0, noise, len(values)),
        }
    )


@pytest.fixture(scope="session")
def genome():
    return _genome


@pytest.fixture(scope="session")
def calls():
    """The distinct calls of a fit on a chromosome."""
    return lambda fit, chrom: set(fit.probes().filter(chrom=chrom)["call"])


@pytest.fixture
def saved(tmp_path):
    """Write text, bytes or a frame to a file, and return its path."""

    def save(content, name="t.tsv"):
        if isinstance(content, pl.DataFrame):
            content = content.write_csv(separator="\t")
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return save
