"""One sample along the genome: probes, posterior level, calls and probabilities."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rjacgh._util.arrays import Floats, Ints
from rjacgh.errors import InputError, listed
from rjacgh.fitting.result import Fit
from rjacgh.models import Draws
from rjacgh.plots import alleles, annotation, style
from rjacgh.plots.axis import GenomeAxis
from rjacgh.plots.curves import SHOWN_CALLS, as_shown, outline, value_limits
from rjacgh.plots.style import COLOURS
from rjacgh.posterior import Marginals
from rjacgh.posterior.alleles import major_and_minor
from rjacgh.readers.intervals import read_cytobands, read_intervals

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_BAND_DRAWS = 400
_WAVE_COLOUR = "#009E73"
#: Probes shown on either side of a gene that is asked for by name.
_FLANK = 30


@dataclass(frozen=True, eq=False)
class _View:
    """A stretch of the genome's axis, and the probes in it."""

    axis: GenomeAxis
    left: int
    right: int
    #: The chromosome's index, unless several are shown.
    chromosome: int | None
    probes: slice
    x: Ints


def profile(
    fit: Fit,
    region: Any = None,
    *,
    genes: Any = None,
    cytobands: Any = None,
    ax: "Axes | None" = None,
) -> "Figure":
    """Probes coloured by call, the level with its 95% band and waves, and the probabilities.

    With alleles, their frequencies and the major and minor copies come in between.

    Parameters
    ----------
    region
        A chromosome, a region like ``"chr17:37M-39M"``, or the name of one of ``genes``. By
        default, the genome.
    genes, cytobands
        Annotation to draw underneath: a file or a frame, as for `Fit.regions`.
    ax
        Draw only the panel of probes and levels, here.
    """
    style.expect(fit, Fit)
    genes = None if genes is None else read_intervals(genes)
    view = _view(fit, region, genes)
    extras: list[tuple[Any, pl.DataFrame, float]] = []
    middle = [_draw_alleles] * bool(fit.signal.alleles)
    middle += [_draw_copies] * bool(fit.interpretation.karyotypes)
    if ax is not None:
        figure, axes = style.one_panel(ax, style.WIDE)[0], [ax]
    else:
        if genes is not None:
            by_claim = genes.sort(pl.col("name") != str(region), pl.col("start") - pl.col("end"))
            extras.append((annotation.genes, by_claim, 0.8))
        if cytobands is not None:
            extras.append((annotation.cytobands, read_cytobands(cytobands), 0.2))
        heights = [2.4, *[1.4] * len(middle), 0.9, *(height for *_, height in extras)]
        figure, axes = style.panels(
            (style.WIDE[0], sum(heights) + 0.7), len(heights), sharex=True, height_ratios=heights
        )
    found = as_shown(fit)
    curves = [curve[view.probes] for curve in (found.level, found.p_loss, found.p_gain)]
    picked = view.probes.start + outline(view.x, curves, style.PIXELS)
    _draw_probes(axes[0], fit, found, view)
    _draw_level(axes[0], fit, view, picked)
    style.title(axes[0], fit.sample)
    style.legend(axes[0])
    if ax is None:
        for panel, fill in zip(axes[1:], middle, strict=False):
            fill(panel, fit, view)
        chances = _broken(fit, view, picked, found.p_gain[picked], -found.p_loss[picked])
        _draw_probabilities(axes[1 + len(middle)], chances)
    for panel, (draw, table, _) in zip(axes[2 + len(middle) :], extras, strict=True):
        placed = view.axis.place(table)
        inside = placed.filter(pl.col("right") >= view.left, pl.col("left") <= view.right)
        draw(panel, inside, view.left, view.right)
    for panel in axes:
        _mark_positions(panel, view, named=panel is axes[-1])
    return figure


def _view(fit: Fit, region: Any, genes: pl.DataFrame | None) -> _View:
    axis = GenomeAxis.of_signal(fit.signal)
    x = axis.probe_places(fit.signal)
    if region is None and len(axis.chroms) > 1:
        return _View(axis, 0, int(axis.borders[-1]), None, slice(0, len(x)), x)
    region = axis.chroms[0] if region is None else region
    name, flank = str(region).strip(), 0
    if (index := axis.find([name]).get(name)) is not None:
        left, right = x[fit.signal.offsets[index]], axis.borders[index + 1]
    else:
        if genes is not None and name in genes["name"]:
            wanted, flank = genes.filter(pl.col("name") == name), _FLANK
        elif isinstance(region, tuple) or ":" in name:
            wanted = read_intervals([region])
        else:
            raise InputError(
                f"{name!r} is not a chromosome of {fit.sample!r} ({listed(axis.chroms)}), a region "
                "like 'chr17:37M-39M', or the name of one of genes=."
            )
        if (placed := axis.place(wanted)).is_empty():
            raise InputError(f"Sample {fit.sample!r} has no probe in {name}.")
        index, left, right = placed.select("index", "left", "right").row(0)
    low, high = map(int, fit.signal.offsets[index : index + 2])
    first, last = int(np.searchsorted(x, left)), int(np.searchsorted(x, right, side="right"))
    if flank:
        left = min(left, x[max(first - flank, low)])
        right = max(right, x[min(last + flank, high) - 1])
    # One more probe on each side carries the curves to the panel's edges.
    probes = slice(max(first - flank - 1, low), min(last + flank + 1, high))
    return _View(axis, int(left), int(max(right, left + 1)), index, probes, x[probes])


def _draw_probes(ax: "Axes", fit: Fit, found: Marginals, view: _View) -> None:
    values, calls = fit.signal.values[view.probes], found.call[view.probes]
    low, high = value_limits(values, found.level[view.probes], fit.interpretation.baseline)
    size = style.dot_size(len(values))
    beyond = {"v": values < low, "^": values > high}
    for code, call in sorted(enumerate(SHOWN_CALLS), key=lambda each: each[1] != "normal"):
        look: dict[str, Any] = {"color": COLOURS[call], "ls": "", "mew": 0}
        look["rasterized"] = len(values) > style.MOST_VECTOR_DOTS
        if not (these := calls == code).any():
            continue
        ax.plot(view.x[these], values[these], marker="o", ms=size, alpha=0.6, **look)
        ax.plot([], [], marker="o", ms=5, label=call.capitalize(), **look)
        for (marker, out), edge in zip(beyond.items(), (0.012, 0.988), strict=True):
            x = view.x[these & out]
            y = np.full(len(x), low + edge * (high - low))
            ax.plot(x, y, marker=marker, ms=size + 1, alpha=0.6, **look)
    ax.axhline(fit.interpretation.baseline, color="#444444", lw=0.5, ls="--", zorder=1)
    ax.set_ylim(low, high)
    ax.set_ylabel("Adjusted log$_2$ ratio" if "adjusted" in fit.table else "Log$_2$ ratio")


def _draw_level(ax: "Axes", fit: Fit, view: _View, picked: NDArray[np.intp]) -> None:
    low, high = _level_band(fit.draws, picked)
    if fit.draws.wave is not None:
        wavy = fit.marginals.level + fit.draws.wave
        curve = _outlined(fit, view, wavy)
        ax.plot(*curve, color=_WAVE_COLOUR, lw=0.4, alpha=0.8, label="With waves")
    x, level, low, high = _broken(fit, view, picked, fit.marginals.level[picked], low, high)
    ax.plot(x, level, color="black", lw=0.8, drawstyle="steps-mid", label="Posterior mean")
    ax.fill_between(
        x, low, high, step="mid", color="black", alpha=0.2, lw=0, zorder=2, label="95% band"
    )


def _draw_alleles(ax: "Axes", fit: Fit, view: _View) -> None:
    sites = fit.signal.alleles
    assert sites
    alleles.draw_sites(ax, fit, view.probes, view.x)
    if (shares := fit.draws.shares) is not None:
        lesser = fit.draws.average(fit.draws.by_row(shares))
        lesser[(fit.signal.normal_copies(2) == 1) | fit.unknown_copies] = np.nan
        x, lesser = _outlined(fit, view, lesser)
        for share in [lesser] if sites.folded else [lesser, 1 - lesser]:
            ax.plot(x, share, color="black", lw=0.8, drawstyle="steps-mid")


def _draw_copies(ax: "Axes", fit: Fit, view: _View) -> None:
    states, p_state = fit.likeliest_states
    copies = [np.where(fit.unknown_copies, np.nan, each) for each in major_and_minor(states)]
    alleles.draw_copies(ax, *_outlined(fit, view, *copies, p_state))


def _outlined(fit: Fit, view: _View, *curves: Floats) -> list[Floats]:
    """`_broken`, for those of all probes that can be told apart."""
    known = [np.nan_to_num(curve[view.probes], nan=-1) for curve in curves]
    picked = view.probes.start + outline(view.x, known, style.PIXELS)
    return _broken(fit, view, picked, *(curve[picked] for curve in curves))


def _draw_probabilities(ax: "Axes", curves: list[Floats]) -> None:
    style.mirrored(ax, *curves)
    ax.set_ylim(-1.08, 1.08)
    ax.set_yticks([-1, 0, 1], ["Loss 1", "0", "Gain 1"])
    ax.set_ylabel("Probability")


def _broken(fit: Fit, view: _View, picked: NDArray[np.intp], *curves: Floats) -> list[Floats]:
    """The positions and curves of the picked probes, with a gap between chromosomes."""
    x = view.x[picked - view.probes.start]
    return style.with_gaps(fit.signal.chromosome_of(picked), x, *curves)


def _level_band(draws: Draws, probes: NDArray[np.intp]) -> Floats:
    """The 2.5% and 97.5% points of these probes' levels, over evenly spaced draws."""
    chosen = range(0, draws.n_draws, -(-draws.n_draws // _BAND_DRAWS))
    levels = np.empty((len(probes), len(chosen)), np.float32)
    for column, draw in enumerate(chosen):
        runs = slice(*draws.run_offsets[draw : draw + 2])
        counts = np.diff(np.searchsorted(probes, draws.run_ends[runs]), prepend=0)
        levels[:, column] = np.repeat(draws.row_levels[draws.run_rows[runs]], counts)
    levels.sort(axis=1)
    tail = int(0.025 * len(chosen))
    return levels[:, [tail, -1 - tail]].T.astype(np.float64)


def _mark_positions(ax: "Axes", view: _View, *, named: bool) -> None:
    if view.chromosome is None:
        style.mark_chromosomes(ax, view.axis, named=named)
        return
    from matplotlib.ticker import MaxNLocator

    origin = view.axis.borders[view.chromosome]
    ticks = np.array(MaxNLocator(8, steps=[1, 2, 5], integer=True).tick_values(
        view.left - origin, view.right - origin
    ))  # fmt: skip
    ax.set_xticks(ticks + origin, [f"{tick / 1e6:.10g}" for tick in ticks])
    ax.set_xlim(view.left, view.right)
    if named:
        name = style.literal(view.axis.labels[view.chromosome])
        ax.set_xlabel(f"Position on chromosome {name} (Mb)")
