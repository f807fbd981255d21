"""Annotation under a profile. Each table holds the rows in view, with ``left`` and ``right``."""

from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from rjacgh.plots.style import literal

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_GENE_ROWS = 3
#: With more genes in view than this, a choice of names would be arbitrary, so none is written.
_MOST_NAMED = 300
#: The share of a panel's width that one letter takes.
_LETTER = 0.0075
STAINS = {
    "gneg": "#FFFFFF", "gpos25": "#D9D9D9", "gpos50": "#A6A6A6", "gpos75": "#666666",
    "gpos100": "#262626", "acen": "#CC79A7",
}  # fmt: skip


def genes(ax: "Axes", table: pl.DataFrame, left: int, right: int) -> None:
    """A bar for each gene. Names go under their bars, in the table's order, while there is room."""
    rows = np.full(table.height, -0.4)  # Genes without a name share a line on top.
    taken: list[list[tuple[float, float]]] = [[] for _ in range(_GENE_ROWS)]
    named = table.head(0 if table.height > _MOST_NAMED else table.height)
    for i, (name, start, end) in enumerate(named.select("name", "left", "right").iter_rows()):
        half = _LETTER * (right - left) * (len(name) + 1) / 2
        centre = np.clip((max(start, left) + min(end, right)) / 2, left + half, right - half)
        low, high = min(centre - half, start), max(centre + half, end)
        for row, spans in enumerate(taken):
            if all(high < a or b < low for a, b in spans):
                rows[i] = row
                spans.append((low, high))
                look: dict[str, Any] = {"ha": "center", "va": "top", "size": 7, "style": "italic"}
                ax.text(centre, row + 0.2, literal(name), **look)
                break
    colours = np.where(rows < 0, "#BBBBBB", "#333333").tolist()
    ends = np.maximum(table["right"], table["left"] + (right - left) / 800)
    ax.hlines(rows, table["left"], ends, colours, lw=2)
    ax.set_ylim(_GENE_ROWS - 0.1, -0.6)
    ax.set_ylabel("Genes")
    _bare(ax)


def cytobands(ax: "Axes", table: pl.DataFrame, left: int, right: int) -> None:
    """The ideogram, with the name of each band that is wide enough."""
    colours = [STAINS.get(stain, "#EEEEEE") for stain in table["stain"]]
    starts, ends = (table[side].to_numpy().clip(left, right) for side in ("left", "right"))
    bars = list(zip(starts, ends - starts, strict=True))
    ax.broken_barh(bars, (0, 1), facecolors=colours, edgecolor="#444444", lw=0.2)
    for (start, width), band, stain in zip(bars, table["band"], table["stain"], strict=True):
        if width > _LETTER * (right - left) * len(band):
            colour = "white" if stain in ("gpos75", "gpos100") else "black"
            ax.text(
                start + width / 2, 0.45, literal(band), ha="center", va="center", size=6, c=colour
            )
    ax.set_ylim(-0.05, 1.05)
    _bare(ax)


def _bare(ax: "Axes") -> None:
    ax.set_yticks([])
    ax.spines["left"].set_visible(False)
