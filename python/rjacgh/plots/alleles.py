"""Allele shares and copies along the genome, and the posterior of purity and ploidy."""

from typing import TYPE_CHECKING

import numpy as np

from rjacgh._util.arrays import Floats, Ints
from rjacgh.fitting.result import Fit
from rjacgh.plots import style

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MAJOR, _MINOR = "#CC79A7", "#009E73"
#: More copies than this are drawn at the panel's top.
_MOST_COPIES = 8
#: The size of a cell of the posterior in ploidy and purity, and the least probability that shows.
_CELL, _FAINTEST = (0.1, 0.02), 1e-4
#: Solutions are named down to this probability.
_NAMED, _MOST_NAMED = 0.001, 6


def draw_sites(ax: "Axes", fit: Fit, probes: slice, x: Ints) -> None:
    """The share at each site of these probes, which lie at ``x``."""
    sites = fit.signal.alleles
    assert sites
    own = slice(*sites.probe.searchsorted([probes.start, probes.stop]))
    probe = sites.probe[own]
    places = x[probe - probes.start] + sites.pos[own] - fit.signal.start[probe]
    style.dots(ax, places, sites.share[own])
    ax.set_ylim(-0.03, 0.53 if sites.folded else 1.03)
    ax.set_ylabel("Lesser allele" if sites.folded else "Allele frequency")


def draw_copies(ax: "Axes", x: Floats, major: Floats, minor: Floats, p_state: Floats) -> None:
    """The likeliest state, in bars that are as thick as it is probable."""
    for copies, side, colour, label in ((major, 1, _MAJOR, "Major"), (minor, -1, _MINOR, "Minor")):
        steps = np.flatnonzero(np.diff(copies)) + 1
        # Each bar goes on to where the next starts, and no line joins the two.
        before = np.repeat(steps, 2)
        at = np.insert(x, before, x[before])
        ends = np.column_stack([copies[steps - 1], np.full(len(steps), np.nan)]).ravel()
        y = np.insert(copies, before, ends).clip(0, _MOST_COPIES)
        thickness = 0.05 + 0.25 * np.insert(p_state, before, p_state[before - 1])
        ax.fill_between(at, y, y + side * thickness, color=colour, lw=0.4, label=label)
    top = int(np.nanmax(major, initial=3).clip(max=_MOST_COPIES))
    ticks = range(0, top + 1)
    ax.set_yticks(ticks, [f"{n}{'+' * (n == _MOST_COPIES)}" for n in ticks])
    ax.set_ylim(-0.5, top + 0.5)
    ax.grid(axis="y", color="#E5E5E5", lw=0.5)
    ax.set_axisbelow(True)
    ax.set_ylabel("Copies")
    style.legend(ax)


def solutions(fit: Fit, *, ax: "Axes | None" = None) -> "Figure":
    """The posterior of purity and ploidy, with each solution's number and probability."""
    style.expect(fit, Fit)
    table, points = fit.solutions(), fit.lattice
    assert points
    figure, ax = style.one_panel(ax, style.SMALL)
    edges = [np.arange(0.5, 6.51, _CELL[0]), np.arange(0, 1.001, _CELL[1])]
    weights = points.weight * (points.purity > 0)
    cells = np.histogram2d(points.ploidy, points.purity, edges, weights=weights)[0].T
    mesh = ax.pcolormesh(
        *edges, np.ma.masked_less(cells, _FAINTEST), norm="log", vmin=_FAINTEST / 5, vmax=1,
        cmap="Blues",
    )  # fmt: skip
    bar = figure.colorbar(mesh, ax=ax, label="Probability")
    bar.ax.set_ylim(_FAINTEST, 1)
    bar.ax.tick_params(labelsize=style.SMALL_TEXT)
    for row in table.iter_rows(named=True):
        number, purity, chance = row["solution"], row["purity"], row["probability"]
        chosen = number == points.number(fit.settings.solution)
        if chosen or (chance >= _NAMED and number < _MOST_NAMED):
            place, colour = (row["ploidy"], purity), "#D55E00" if chosen else "black"
            label = f"{number}: {chance:.3f}{' (no tumour)' * (not purity)}"
            ax.plot(*place, "o", ms=7, mfc="none", mew=0.8, c=colour, clip_on=False, label=label)
            ax.annotate(number, place, (0, 5), textcoords="offset points", ha="center", size=7)
    ax.legend(fontsize=7, frameon=False, handlelength=0.6, labelspacing=0.3)
    ax.set(xlabel="Ploidy", ylabel="Purity", xlim=edges[0][[0, -1]], ylim=(0, 1.05))
    style.title(ax, fit.sample)
    return figure
