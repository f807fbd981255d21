"""The model behind a fit: its number of states, their levels, persistence, and the chains."""

from typing import TYPE_CHECKING

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rjacgh.errors import InputError, listed
from rjacgh.fitting.result import Fit
from rjacgh.plots import style
from rjacgh.plots.axis import GenomeAxis
from rjacgh.plots.style import CATEGORIES, COLOURS, SMALL_TEXT
from rjacgh.posterior.diagnostics import trace_rows
from rjacgh.posterior.states import model_table, state_table

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MOST_DRAWS = 400


def models(fit: Fit, *, chrom: str | None = None, ax: "Axes | None" = None) -> "Figure":
    """The posterior probability of each number of states.

    Here and in the model's other figures, a fit with ``scope="chromosome"`` needs ``chrom``.
    """
    part = _part(fit, chrom)
    table = model_table(fit.draws.k[:, part])
    figure, ax = style.one_panel(ax, style.SMALL)
    ax.bar(table["k"], table["probability"], color=COLOURS["normal"])
    ax.set_xticks(range(1, table["k"][-1] + 2))
    ax.set(xlabel="Number of states, $k$", ylabel="Posterior probability")
    style.title(ax, fit.sample)
    return figure


def states(
    fit: Fit, k: int | None = None, *, chrom: str | None = None, ax: "Axes | None" = None
) -> "Figure":
    """Each state's level against its noise: single draws, and means with 95% intervals.

    Only draws with ``k`` states are shown; by default the likeliest number.
    """
    table, rows, _ = _with_k(fit, k, _part(fit, chrom))
    figure, ax = style.one_panel(ax, style.SMALL)
    for (call,), group in table.group_by("call", maintain_order=True):
        these = rows[:, group["state"].to_numpy() - 1]
        levels, sds = fit.draws.levels[these], fit.draws.sds[these]
        ax.plot(levels.ravel(), sds.ravel(), ".", color=COLOURS[call], ms=2, mew=0, alpha=0.3)
        ax.hlines(group["sd"], group["mean_low"], group["mean_high"], "black", lw=0.7)
        low, high = np.quantile(sds, [0.025, 0.975], axis=0)
        ax.vlines(group["mean"], low, high, "black", lw=0.7)
        look = {"mfc": COLOURS[call], "mec": "black", "ms": 5, "label": call.capitalize()}
        ax.plot(group["mean"], group["sd"], "o", **look)
    ax.set(xlabel="Level (log$_2$ ratio)", ylabel="Standard deviation")
    # A state that holds no probe follows its wide prior, so single draws do not set the limits.
    ax.set_xlim(table["mean"][0] - 0.3, table["mean"][-1] + 0.3)
    ax.set_ylim(0, 1.6 * table["sd"].to_numpy().max())
    style.title(ax, f"k = {table.height}")
    style.legend(ax)
    return figure


def staying(
    fit: Fit, k: int | None = None, *, chrom: str | None = None, ax: "Axes | None" = None
) -> "Figure":
    """For each of ``k`` states, the chance that a probe at some distance is in it too."""
    part = _part(fit, chrom)
    table, _, chosen = _with_k(fit, k, part)
    figure, ax = style.one_panel(ax, style.SMALL)
    distances, chances = fit.model.staying(fit.draws, part, chosen)
    for curve, call in zip(chances, table["call"], strict=True):
        first = call.capitalize() not in ax.get_legend_handles_labels()[1]
        ax.plot(distances / 1e6, curve, color=COLOURS[call], lw=1, label=call.capitalize() * first)
    ax.set(xlabel="Distance (Mb)", ylabel="Chance of staying", ylim=(0, 1.02), xlim=(0, None))
    style.title(ax, f"k = {table.height}")
    style.legend(ax)
    return figure


def traces(fit: Fit, *, chrom: str | None = None) -> "Figure":
    """Each scalar parameter and the number of states, draw by draw, with a colour per chain."""
    part, draws = _part(fit, chrom), fit.draws
    rows = trace_rows(draws, part, [*draws.scalar_names, "k"])
    figure, axes = style.panels((8, 0.6 + 1.15 * len(rows)), len(rows), sharex=True)
    for ax, row in zip(axes, rows, strict=True):
        name = str(row["quantity"])
        ax.set_prop_cycle(color=CATEGORIES)
        ax.plot(draws.trace(name)[:, part].reshape(draws.n_chains, -1).T, lw=0.6)
        ax.set_ylabel(name.replace("_", " "), size=SMALL_TEXT)
        figures = f"R-hat {row['rhat']:.2f}, ESS {row['ess']:,.0f}"
        ax.set_title(figures, loc="right", size=SMALL_TEXT, pad=2)
        ax.margins(x=0)
    axes[-1].set_xlabel(f"Draw, in each of {draws.n_chains} chains")
    style.title(axes[0], fit.sample)
    return figure


def _part(fit: Fit, chrom: str | None) -> int:
    """Which of the fit's sets of parameters to show."""
    style.expect(fit, Fit)
    if fit.draws.n_parts == 1:
        return 0
    if chrom is None or not (found := GenomeAxis.of_signal(fit.signal).find([str(chrom)])):
        raise InputError(
            f"Each chromosome of {fit.sample!r} has a model of its own. Choose one with chrom=: "
            f"{listed(fit.signal.chroms)}."
        )
    return found[str(chrom)]


def _with_k(
    fit: Fit, k: int | None, part: int
) -> tuple[pl.DataFrame, NDArray[np.integer], NDArray[np.intp]]:
    """The table of ``k`` states; their rows of the state table in some draws; and those draws."""
    chosen, rows = fit.draws.with_k(part, k)
    step = -(-len(chosen) // _MOST_DRAWS)
    return state_table(fit, part, k), rows[::step], chosen[::step]
