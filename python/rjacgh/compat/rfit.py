"""`RFit`: what the R package found, as our tables."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rjacgh.draws import Floats
from rjacgh.errors import InputError
from rjacgh.posterior.probes import CALLS
from rjacgh.posterior.states import by_part
from rjacgh.probes import distinct
from rjacgh.settings import Settings

PROBABILITIES = ("p_loss", "p_normal", "p_gain")


@dataclass(frozen=True, eq=False, repr=False)
class RModel:
    """R's stored draws at one number of states."""

    #: By draw and state.
    levels: Floats
    variances: Floats
    #: By state left, state entered and draw.
    beta: Floats
    log_likelihood: Floats
    #: By probe and state: the share of the draws whose Viterbi path is there.
    occupancy: Floats
    #: By state: the weights of loss, normal and gain.
    labels: Floats


@dataclass(frozen=True, eq=False, repr=False)
class RPart:
    """The chain of the genome, or with ``scope="chromosome"`` of one chromosome."""

    #: The number of states, twice a sweep.
    trace: NDArray[np.int64]
    models: dict[int, RModel]

    @property
    def weights(self) -> dict[int, float]:
        """The share of the trace at each number of states that was visited."""
        return {k: float((self.trace == k).mean()) for k in self.models}

    def states(self, k: int | None) -> pl.DataFrame:
        model = self.models.get(int(np.bincount(self.trace).argmax()) if k is None else k)
        if model is None:
            raise InputError(f"R drew nothing with {k} states; models() lists the numbers visited.")
        low, high = np.quantile(model.levels, [0.025, 0.975], axis=0)
        columns = {
            "state": np.arange(1, len(low) + 1),
            "mean": model.levels.mean(axis=0),
            "mean_low": low,
            "mean_high": high,
            "sd": np.sqrt(model.variances).mean(axis=0),
            "share": model.occupancy.mean(axis=0),
            "call": _calls(model.labels),
        }
        return pl.DataFrame(columns | dict(zip(PROBABILITIES, model.labels.T, strict=True)))


@dataclass(frozen=True, eq=False, repr=False)
class RFit:
    """One sample as R fitted it; made by `run_r`. Its tables follow those of `rjacgh.Fit`."""

    #: The input, in genome order. R saw the rows that have a value; the arrays are over those.
    table: pl.DataFrame
    settings: Settings
    parts: list[RPart]
    #: R's ``modelAveraging`` and ``smoothMeans``.
    probabilities: Floats
    means: Floats
    #: R's scaled distance from each probe to the next; -1 where a chromosome ends.
    distances: Floats
    #: The CPU time of ``RJaCGH()``, tuning included.
    seconds: float
    #: Of the package and of R.
    version: str

    def __repr__(self) -> str:
        return f"<RFit of {self.table['sample'][0]!r}: {len(self.means):,} probes, {self.version}>"

    def probes(self) -> pl.DataFrame:
        """A row per probe, in genome order. Results are null for a probe without a value."""
        results = pl.DataFrame(self.probabilities, PROBABILITIES, orient="row").with_columns(
            _calls(self.probabilities), mean=self.means
        )
        source = pl.when(pl.col("log2").is_not_null()).then(pl.col("log2").cum_count() - 1)
        rows = self.table.select(source).to_series()
        given = self.table.get_columns()
        return pl.DataFrame([*given[:5], *(column.gather(rows) for column in results), *given[5:]])

    def segments(self) -> pl.DataFrame:
        """Runs of probes with one call. The probabilities and ``mean`` are means over probes."""
        run = pl.struct("chrom", "call").rle_id().alias("run")
        runs = self.probes().drop_nulls("call").group_by(run, maintain_order=True)
        return runs.agg(
            pl.first("sample", "chrom", "start"),
            pl.max("end"),
            pl.len().cast(pl.Int64).alias("n_probes"),
            pl.first("call"),
            pl.mean(*PROBABILITIES),
            pl.mean("log2").alias("mean"),
        ).drop("run")

    def states(self, k: int | None = None) -> pl.DataFrame:
        """The states of the draws with ``k`` of them; by default the most visited number."""
        return self._stacked([part.states(k) for part in self.parts])

    def models(self) -> pl.DataFrame:
        """The share of R's chain at each number of states."""
        rows = (list(part.weights.items()) for part in self.parts)
        return self._stacked([pl.DataFrame(r, ["k", "probability"], orient="row") for r in rows])

    def _stacked(self, tables: list[pl.DataFrame]) -> pl.DataFrame:
        chroms = distinct(self.table.drop_nulls("log2")["chrom"])
        return by_part(tables, chroms if self.settings.scope == "chromosome" else None)


def _calls(probabilities: Floats) -> pl.Series:
    return CALLS.gather(pl.Series(probabilities.argmax(axis=1)))
