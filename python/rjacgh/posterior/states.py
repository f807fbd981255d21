"""The posterior of the number of states, and the states themselves."""

import numpy as np
import polars as pl

from rjacgh._util.arrays import Floats, Ints
from rjacgh.posterior import Posterior, call_names, likeliest


def by_part(tables: list[pl.DataFrame], chroms: list[str] | None) -> pl.DataFrame:
    """Stack a table per part; with ``chroms``, the parts are these chromosomes."""
    if chroms is None:
        return tables[0]
    named = zip(tables, chroms, strict=True)
    return pl.concat(table.select(pl.lit(name).alias("chrom"), pl.all()) for table, name in named)


def model_table(k: Ints) -> pl.DataFrame:
    """The share of the draws with each number of states that was visited."""
    sizes, counts = np.unique(k, return_counts=True)
    return pl.DataFrame({"k": sizes, "probability": counts / len(k)})


def state_table(fit: Posterior, part: int, k: int | None) -> pl.DataFrame:
    """The states of the draws that have ``k`` of them; by default the likeliest number."""
    draws, meaning, rows = fit.draws, fit.interpretation, fit.draws.with_k(part, k)[1]
    held = draws.occupancy(fit.signal.offsets)[rows]
    loss, gain = meaning.loss[rows].mean(axis=0), meaning.gain[rows].mean(axis=0)
    return describe_states(draws.levels[rows], draws.sds[rows], held.sum(axis=0), loss, gain)


def describe_states(
    levels: Floats, sds: Floats, held: Floats, loss: Floats, gain: Floats
) -> pl.DataFrame:
    """A row per state, given its level and sd in each draw, its probes and its labels."""
    low, high = np.quantile(levels, [0.025, 0.975], axis=0)
    columns = {
        "state": np.arange(1, len(low) + 1),
        "mean": levels.mean(axis=0),
        "mean_low": low,
        "mean_high": high,
        "sd": sds.mean(axis=0),
        "share": held / held.sum(),
        "call": call_names(likeliest(loss, gain)),
        "p_loss": loss,
        "p_normal": (1 - loss - gain).clip(0, 1),
        "p_gain": gain,
    }
    return pl.DataFrame(columns)
