"""What all figures share: colours, panels and the genome's axis."""

from typing import TYPE_CHECKING, Any, cast

import numpy as np
from numpy.typing import NDArray

from rjacgh._util.arrays import Floats
from rjacgh.errors import InputError, require
from rjacgh.plots.axis import GenomeAxis

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

#: From the palette of Okabe and Ito, which readers with any common colour blindness can tell apart.
COLOURS = {"loss": "#0072B2", "normal": "#8C8C8C", "gain": "#D55E00", "undetermined": "#009E73"}
CATEGORIES = ("#E69F00", "#56B4E9", "#009E73", "#CC79A7", "#F0E442", "#0072B2", "#D55E00", "#000")
WIDE, SMALL = (10.0, 3.2), (4.5, 3.2)
SMALL_TEXT = 8
#: Curves keep the detail that a figure this wide can show.
PIXELS = 3000
#: More dots are drawn as an image, or a PDF would be large and slow to open.
MOST_VECTOR_DOTS = 10_000


def expect(subject: object, kind: type) -> None:
    """Refuse a cohort for a fit and the reverse, since `load` may have given either."""
    if not isinstance(subject, kind):
        raise InputError(
            f"This figure needs a {kind.__name__}, not a {type(subject).__name__}. "
            "cohort['name'] is a Fit, and rjacgh.Cohort([fit, ...]) a Cohort."
        )


def panels(size: tuple[float, float], *shape: int, **options: Any) -> tuple["Figure", Any]:
    """A new figure, and a flat array of its panels."""
    pyplot = require("matplotlib.pyplot", "plot")
    figure, axes = pyplot.subplots(
        *shape, figsize=size, dpi=150, layout="constrained", squeeze=False, **options
    )
    for ax in axes.flat:
        ax.spines[["top", "right"]].set_visible(False)
        ax.tick_params(labelsize=SMALL_TEXT)
    return figure, axes.ravel()


def one_panel(ax: "Axes | None", size: tuple[float, float]) -> tuple["Figure", "Axes"]:
    """The given panel, or a new one, with its figure."""
    ax = ax or panels(size)[1][0]
    return cast("Figure", ax.figure.figure), ax


def literal(text: object) -> str:
    """Text that matplotlib will not typeset as mathematics."""
    return str(text).replace("$", r"\$")


def dot_size(count: int) -> float:
    return float(np.clip(90 / max(count, 1) ** 0.45, 0.7, 4))


def dots(ax: "Axes", x: NDArray[Any], y: NDArray[Any]) -> None:
    """Measurements that have no call of their own."""
    ax.plot(
        x, y, "o", ms=dot_size(len(x)), mew=0, alpha=0.6, color=COLOURS["normal"],
        rasterized=len(x) > MOST_VECTOR_DOTS,
    )  # fmt: skip


def title(ax: "Axes", text: str) -> None:
    ax.set_title(literal(text), loc="left", fontsize=10)


def legend(ax: "Axes") -> None:
    """A key in one row, above the panel's right corner."""
    ax.legend(
        loc="lower right", bbox_to_anchor=(1, 1), ncols=8, frameon=False, borderaxespad=0,
        fontsize=SMALL_TEXT, handlelength=1.2, columnspacing=1.2,
    )  # fmt: skip


def mark_chromosomes(ax: "Axes", axis: GenomeAxis, *, named: bool = True) -> None:
    """Span the genome, with a line between chromosomes and each name that there is room for."""
    ax.set_xlim(0, axis.borders[-1])
    lines = axis.borders[1:-1][np.diff(axis.borders[:-1]) > axis.borders[-1] / 500]
    ax.vlines(lines, 0, 1, "#CCCCCC", lw=0.5, zorder=0.5, transform=ax.get_xaxis_transform())
    centres, ticks, taken = (axis.borders[1:] + axis.borders[:-1]) / 2, {}, -np.inf
    for centre, label in zip(centres, axis.labels, strict=True):
        half = (0.0042 * len(label) + 0.001) * axis.borders[-1]
        if centre - half > taken:
            ticks[centre], taken = literal(label), centre + half
    ax.set_xticks(list(ticks), list(ticks.values()))
    ax.tick_params(axis="x", length=0, labelbottom=named)
    if named:
        ax.set_xlabel("Chromosome")


def with_gaps(chromosome: NDArray[np.integer], *curves: NDArray[Any]) -> list[Floats]:
    """The curves with a NaN between chromosomes, so that no line joins them."""
    gaps = np.flatnonzero(np.diff(chromosome)) + 1
    return [np.insert(curve.astype(np.float64), gaps, np.nan) for curve in curves]


def mirrored(ax: "Axes", *curves: Floats, alpha: float = 1) -> None:
    """Positions, then gains above the axis and losses below. An outline keeps spikes in sight."""
    x, gain, loss = curves
    for call, y in (("gain", gain), ("loss", loss)):
        ax.fill_between(
            x, y, step="mid", lw=0.6, color=COLOURS[call], alpha=alpha, label=call.capitalize()
        )
    ax.axhline(0, color="#444444", lw=0.8)
