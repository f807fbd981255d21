import shutil
import subprocess
from dataclasses import dataclass

import polars as pl
import pytest

from rjacgh import Settings

PROBABILITIES = {"loss": (0.99, 0.01, 0.0), "normal": (0.0, 1.0, 0.0), "gain": (0.0, 0.25, 0.75)}
COLUMNS = ["sample", "chrom", "start", "end", "mean", "call", "p_loss", "p_normal", "p_gain"]


@dataclass
class Stated:
    """A fit whose segments are stated, with a probe at each end of each."""

    rows: list
    sample: str = "tumour"
    #: Chromosome, position and credible interval of each breakpoint.
    breaks: tuple = ()
    flags: tuple = ()
    settings = Settings()

    def breakpoints(self):
        schema = {"chrom": pl.String} | dict.fromkeys(["pos", "start", "end"], pl.Int64)
        return pl.DataFrame(self.breaks, schema=schema, orient="row")

    @property
    def table(self):
        return self.probes()

    def segments(self):
        calls = ["loss" if r[3] < -0.2 else "gain" if r[3] > 0.2 else "normal" for r in self.rows]
        rows = [
            (self.sample, *r, c, *PROBABILITIES[c]) for r, c in zip(self.rows, calls, strict=True)
        ]
        return pl.DataFrame(rows, schema=COLUMNS, orient="row").with_columns(
            n_probes=2, mean_low=pl.col("mean") - 0.1, mean_high=pl.col("mean") + 0.1
        )

    def probes(self):
        ends = self.segments().with_columns(start=pl.concat_list("start", "end")).explode("start")
        return ends.with_columns(end="start").drop("n_probes")


@pytest.fixture(scope="session")
def stated():
    return Stated


@pytest.fixture
def tumour():
    rows = [("chr1", 1, 100, 0.01), ("chr1", 151, 300, -0.8), ("chr1", 301, 301, 1.5)]
    return Stated([*rows, ("chr2", 1, 500, 0.4), ("chrX", 11, 90, -0.02)])


@pytest.fixture
def run():
    """Run a program and return its output, or skip where it is not installed."""

    def run(program, *args):
        if shutil.which(program) is None:
            pytest.skip(f"{program} is not installed")
        done = subprocess.run([program, *map(str, args)], capture_output=True, encoding="utf-8")
        assert done.returncode == 0, done.stderr
        run.stderr = done.stderr
        return done.stdout

    return run
