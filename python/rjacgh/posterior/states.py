"""The posterior of the number of states, and the states themselves."""

import numpy as np
import polars as pl

from rjacgh import _core
from rjacgh.draws import Draws
from rjacgh.errors import InputError
from rjacgh.layout import Layout
from rjacgh.posterior.labels import Labels
from rjacgh.posterior.probes import CALLS


def by_part(tables: list[pl.DataFrame], chroms: list[str] | None) -> pl.DataFrame:
    """Stack a table per part; with ``chroms``, the parts are these chromosomes."""
    if chroms is None:
        return tables[0]
    named = zip(tables, chroms, strict=True)
    return pl.concat(table.select(pl.lit(name).alias("chrom"), pl.all()) for table, name in named)


def model_tables(draws: Draws) -> list[pl.DataFrame]:
    """For each part, the posterior probability of each number of states that was visited."""
    visits = (np.unique(k, return_counts=True) for k in draws.k.T)
    return [pl.DataFrame({"k": k, "probability": count / draws.n_draws}) for k, count in visits]


def state_tables(draws: Draws, layout: Layout, labels: Labels, k: int | None) -> list[pl.DataFrame]:
    """For each part, the states of the draws that have ``k``; by default the likeliest number."""
    everywhere = np.ones(len(layout.chroms), np.bool_)
    held = _core.occupancy(draws, len(draws.levels), layout.offsets, everywhere)
    firsts = draws.state_offsets[:-1].reshape(draws.n_draws, -1)
    tables = []
    for counts, first in zip(draws.k.T, firsts.T, strict=True):
        size = int(np.bincount(counts).argmax()) if k is None else k
        if size not in counts:
            raise InputError(f"No draw has {size} states; models() lists the numbers visited.")
        rows = first[counts == size][:, None] + np.arange(size)
        loss, gain = labels.loss[rows].mean(axis=0), labels.gain[rows].mean(axis=0)
        normal = (1 - loss - gain).clip(0, 1)
        low, high = np.quantile(draws.levels[rows], [0.025, 0.975], axis=0)
        columns = {
            "state": np.arange(1, size + 1),
            "mean": draws.levels[rows].mean(axis=0),
            "mean_low": low,
            "mean_high": high,
            "sd": draws.sds[rows].mean(axis=0),
            "share": held[rows].sum(axis=0) / held[rows].sum(),
            "call": CALLS.gather(pl.Series(np.argmax([loss, normal, gain], axis=0))),
            "p_loss": loss,
            "p_normal": normal,
            "p_gain": gain,
        }
        tables.append(pl.DataFrame(columns))
    return tables
