"""A cohort along the genome: frequencies and recurrent regions."""

from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from rjacgh.cohort import Cohort
from rjacgh.errors import counted
from rjacgh.plots import style
from rjacgh.plots.axis import GenomeAxis
from rjacgh.plots.curves import outline
from rjacgh.plots.style import COLOURS

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_SIGNS = {"gain": 1, "loss": -1}


def frequency(cohort: Cohort, *, ax: "Axes | None" = None) -> "Figure":
    """The share of samples that gain (up) and lose (down) each place, weighted by probability."""
    style.expect(cohort, Cohort)
    figure, ax = style.one_panel(ax, style.WIDE)
    _draw_frequency(ax, cohort, alpha=1)
    style.title(ax, counted(len(cohort), "sample"))
    style.legend(ax)
    return figure


def _draw_frequency(ax: "Axes", cohort: Cohort, alpha: float) -> GenomeAxis:
    table = cohort.frequency().drop_nulls(["gain", "loss"])
    axis = GenomeAxis.of_table(table)
    table = axis.place(table)
    x, gain, loss, index = (table[name].to_numpy() for name in ("left", "gain", "loss", "index"))
    kept = outline(x, [gain, loss], style.PIXELS)
    curves = style.with_gaps(index[kept], x[kept], gain[kept], -loss[kept])
    style.mirrored(ax, *curves, alpha=alpha)
    ticks = np.linspace(-1, 1, 9)
    ax.set_yticks(ticks, [f"{abs(tick):.0%}" for tick in ticks])
    limit = max(gain.max(), loss.max(), 0.25) * 1.05
    ax.set_ylim(-limit, limit)
    ax.set_ylabel("Samples altered")
    style.mark_chromosomes(ax, axis)
    return axis


def recurrent(
    cohort: Cohort, regions: pl.DataFrame | None = None, *, ax: "Axes | None" = None
) -> "Figure":
    """Recurrent regions and their q-values, over the frequencies.

    ``regions`` is a result of `Cohort.recurrent`; by default, that with its default options.
    The best region of each chromosome and direction is labelled.
    """
    style.expect(cohort, Cohort)
    figure, ax = style.one_panel(ax, (style.WIDE[0], 4))
    axis = _draw_frequency(ax, cohort, alpha=0.25)
    table = axis.place(cohort.recurrent() if regions is None else regions)
    table = table.with_columns(centre=(pl.col("left") + pl.col("right")) / 2)
    limit = ax.get_ylim()[1]
    for call, sign in _SIGNS.items():
        rows = table.filter(alteration=call)
        heights = sign * rows["frequency"].to_numpy()
        ax.hlines(heights, rows["left"], rows["right"], COLOURS[call], lw=2)
        ax.vlines(rows["centre"], 0, heights, COLOURS[call], lw=0.8)
        ax.plot(rows["centre"], heights, "o", color=COLOURS[call], ms=3.5)
        best = rows.sort("q_value", "frequency", descending=[False, True])
        written: list[float] = []
        for row in best.unique("index", keep="first", maintain_order=True).iter_rows(named=True):
            if all(abs(row["centre"] - x) > 0.014 * axis.borders[-1] for x in written):
                written.append(row["centre"])
                ax.text(
                    row["centre"], sign * (row["frequency"] + 0.05 * limit),
                    f"q = {row['q_value']:.1g}", size=7, rotation=90, ha="center",
                    va="bottom" if sign > 0 else "top",
                )  # fmt: skip
    ax.set_ylim(-1.65 * limit, 1.65 * limit)
    style.title(ax, f"{counted(table.height, 'recurrent region')} in {len(cohort):,} samples")
    style.legend(ax)
    return figure
