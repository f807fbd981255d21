"""Fixtures for the tests that run R. Each skips where what it needs is absent."""

import shutil
import subprocess

import numpy as np
import polars as pl
import pytest

from rjacgh import MissingExtraError
from rjacgh.compat.session import call_r


@pytest.fixture(scope="session")
def rscript():
    """Runs code in plain R, and returns the words that it prints."""
    if not shutil.which("Rscript"):
        pytest.skip("R is not installed")

    def run(code, *arguments, cwd=None):
        command = ["Rscript", "-e", code, *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, text=True, cwd=cwd, check=False)
        assert done.returncode == 0, done.stderr
        return done.stdout.split()

    return run


@pytest.fixture(scope="session")
def r_package():
    """`call_r`, where R has the package RJaCGH."""
    try:
        call_r("function() TRUE")
    except MissingExtraError as error:
        pytest.skip(str(error))
    return call_r


@pytest.fixture(scope="session")
def steps():
    """Makes 160 uneven probes on two chromosomes, with a gain on one and a loss on the other."""

    def make(seed=1, sample="a", height=0.8, noise=0.1):
        level = np.repeat([0, 1, 0, 0, -1, 0], [30, 25, 35, 25, 20, 25]) * height
        gaps = np.random.default_rng(0).exponential(1e5, 160).astype(int) + 1
        position = np.concatenate([gaps[:90].cumsum(), gaps[90:].cumsum()])
        return pl.DataFrame(
            {
                "sample": sample,
                "chrom": np.repeat(["chr9", "chr11"], [90, 70]),
                "start": position,
                "end": position,
                "log2": level + np.random.default_rng(seed).normal(0, noise, 160),
            }
        )

    return make
