"""`RFit`: what the R package found, as our tables."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from rjacgh._util.arrays import Floats, Ints
from rjacgh._util.frames import spread_over
from rjacgh.data.probes import distinct
from rjacgh.errors import InputError
from rjacgh.posterior import call_names, likeliest
from rjacgh.posterior.states import by_part, describe_states, model_table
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
    trace: Ints
    models: dict[int, RModel]

    @property
    def weights(self) -> dict[int, float]:
        """The share of the trace at each number of states that was visited."""
        return {k: float((self.trace == k).mean()) for k in self.models}

    def states(self, k: int | None) -> pl.DataFrame:
        model = self.models.get(int(np.bincount(self.trace).argmax()) if k is None else k)
        if model is None:
            raise InputError(f"R drew nothing with {k} states; models() lists the numbers visited.")
        held, (loss, _, gain) = model.occupancy.sum(axis=0), model.labels.T
        return describe_states(model.levels, np.sqrt(model.variances), held, loss, gain)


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
            call_names(likeliest(*self.probabilities.T[::2])), mean=self.means
        )
        measured = self.table["log2"].is_not_null().to_numpy()
        given = self.table.get_columns()
        return pl.DataFrame([*given[:5], *spread_over(results.get_columns(), measured), *given[5:]])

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
        return self._stacked([model_table(part.trace) for part in self.parts])

    def _stacked(self, tables: list[pl.DataFrame]) -> pl.DataFrame:
        chroms = distinct(self.table.drop_nulls("log2")["chrom"])
        return by_part(tables, chroms if self.settings.scope == "chromosome" else None)
