"""A cohort as a grid: samples against the genome, and samples against samples."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from rjacgh._util.arrays import Floats
from rjacgh.cohort import Cohort
from rjacgh.errors import InputError, listed, require
from rjacgh.plots import style
from rjacgh.plots.axis import GenomeAxis
from rjacgh.plots.style import CATEGORIES, COLOURS, SMALL_TEXT, literal

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_BINS = 1500
_MOST_NAMED = 80
_NO_DATA = "#D9D9D9"
#: What a heat map can show: the end of its colour scale, and the scale's name.
_VALUES = {"shift": (0.8, "Log$_2$ ratio from the baseline"), "call": (1.0, "P(gain) − P(loss)")}


def heatmap(
    cohort: Cohort,
    *,
    phenotypes: Any = None,
    column: str | Sequence[str] | None = None,
    value: str = "shift",
    cluster: bool = True,
) -> "Figure":
    """Samples against the genome, with a dendrogram and a bar for each phenotype.

    Parameters
    ----------
    phenotypes, column
        As for `Cohort.associate`, but ``column`` may be a list.
    value
        ``"shift"`` shows the log2 ratio from the baseline, and ``"call"`` P(gain) − P(loss).
    cluster
        Order the samples as `Cohort.subgroups` does, which needs the extra ``cohort``.
    """
    style.expect(cohort, Cohort)
    if value not in _VALUES:
        raise InputError(f"value is {value!r}; use one of {listed(_VALUES)}.")
    columns = [column] if column is None or isinstance(column, str) else column
    traits = [] if phenotypes is None or not columns else _traits(cohort, phenotypes, columns)
    clustered = cluster and len(cohort) >= 3
    widths = [0.7] * clustered + [8.0] + [0.2] * len(traits)
    height = min(2 + 0.11 * len(cohort), 10)
    figure, axes = style.panels((11, height), 1, len(widths), width_ratios=widths)
    figure.get_layout_engine().set(wspace=0, w_pad=0.02)  # type: ignore[union-attr, call-arg]
    order = list(range(len(cohort)))
    if clustered:
        order = _dendrogram(axes[0], cohort.subgroups(draws=1).linkage)
    _draw_genomes(axes[int(clustered)], cohort, order, value)
    keys = []
    for ax, trait in zip(axes[clustered + 1 :], traits, strict=True):
        keys += _draw_trait(ax, trait.gather(order))
    for ax in axes:
        ax.set_yticks([])
        ax.spines[:].set_visible(False)
    if len(cohort) <= _MOST_NAMED:
        names = list(cohort)
        axes[-1].yaxis.tick_right()
        axes[-1].set_yticks(np.arange(len(order)) + 0.5, [literal(names[i]) for i in order], size=6)
        axes[-1].tick_params(axis="y", length=0)
    if keys:
        labels = [key.get_label() for key in keys]
        figure.legend(keys, labels, loc="outside right upper", frameon=False, fontsize=7)
    return figure


def _traits(cohort: Cohort, phenotypes: Any, columns: Sequence[str | None]) -> list[pl.Series]:
    """Each of these phenotypes, in the cohort's order."""
    from rjacgh.cohort.traits import match_samples, read_phenotype

    found = [read_phenotype(phenotypes, column, list(cohort)) for column in columns]
    rows = pl.Series(match_samples(list(cohort), found[0][0], "phenotypes"), dtype=pl.UInt32)
    return [
        (values.fill_nan(None) if values.dtype.is_float() else values).gather(rows)
        for _, values in found
    ]


def _dendrogram(ax: "Axes", linkage: Floats) -> list[int]:
    """Draw the tree with its leaves on the right, and give their order from the top."""
    from matplotlib.collections import LineCollection

    leaves = require("scipy.cluster.hierarchy", "cohort").leaves_list(linkage)
    nodes = [(0.0, row + 0.5) for row in np.argsort(leaves)]
    forks = []
    for first, second, height, _ in linkage:
        a, b = nodes[int(first)], nodes[int(second)]
        forks.append([a, (height, a[1]), (height, b[1]), b])
        nodes.append((height, (a[1] + b[1]) / 2))
    ax.add_collection(LineCollection(forks, colors="#444444", linewidths=0.6))
    ax.set(xlim=(1.03 * linkage[:, 2].max() or 1, 0), ylim=(len(leaves), 0), xticks=[])
    return list(map(int, leaves))


def _draw_genomes(ax: "Axes", cohort: Cohort, order: list[int], value: str) -> None:
    from matplotlib.colors import LinearSegmentedColormap

    bins = cohort.bins(_BINS)
    axis = GenomeAxis.of_table(bins)
    grid = cohort.matrix(bins, value=value).drop("sample").to_numpy()[order]
    # Each column of pixels shows the nearest bin of its own chromosome.
    placed, pixels = axis.place(bins), np.linspace(1, axis.borders[-1] - 1, style.PIXELS)
    left, right, index = (placed[name].to_numpy() for name in ("left", "right", "index"))
    cuts = np.where(np.diff(index), axis.borders[index[1:]], (right[:-1] + left[1:]) / 2)
    limit, name = _VALUES[value]
    colours = LinearSegmentedColormap.from_list("", [COLOURS["loss"], "white", COLOURS["gain"]])
    image = ax.imshow(
        grid.astype(np.float32)[:, np.searchsorted(cuts, pixels)],
        colours.with_extremes(bad=_NO_DATA), vmin=-limit, vmax=limit, aspect="auto",
        extent=(0, axis.borders[-1], len(order), 0), interpolation="none",
    )  # fmt: skip
    style.mark_chromosomes(ax, axis)
    bar = ax.figure.colorbar(image, ax=ax, location="top", shrink=0.25, aspect=25, pad=0.02)
    bar.set_label(name, size=SMALL_TEXT)
    bar.ax.tick_params(labelsize=7)


def _draw_trait(ax: "Axes", trait: pl.Series) -> list[Any]:
    """A bar with a colour for each group, or shades for a number. Returns the legend's keys."""
    from matplotlib import colormaps
    from matplotlib.colors import to_rgba_array
    from matplotlib.patches import Patch

    levels = trait.drop_nulls().unique().sort().to_list()
    if len(levels) <= len(CATEGORIES):
        colours, named = dict(zip(levels, CATEGORIES, strict=False)), levels
    elif trait.dtype.is_numeric():
        shades = colormaps["viridis"](np.interp(levels, [levels[0], levels[-1]], [0, 1]))
        colours, named = dict(zip(levels, shades, strict=True)), [levels[0], levels[-1]]
    else:
        raise InputError(
            f"Phenotype {trait.name!r} has {len(levels)} groups, and colours can tell "
            f"{len(CATEGORIES)} apart. Merge some, or leave it out."
        )
    cells = to_rgba_array([colours.get(level, _NO_DATA) for level in trait])
    ax.imshow(cells[:, None], aspect="auto", extent=(0, 1, len(trait), 0), interpolation="none")
    ax.set_xticks([0.5], [literal(trait.name)], rotation=90, size=7)
    keys = {str(level): colours[level] for level in named}
    keys |= {"unknown": _NO_DATA} if trait.has_nulls() else {}
    return [Patch(color=c, label=literal(f"{trait.name}: {key}")) for key, c in keys.items()]


def sharing(cohort: Cohort, regions: pl.DataFrame, *, ax: "Axes | None" = None) -> "Figure":
    """For each pair of samples, the number of probes in regions that pREC-S finds in both.

    ``regions`` is a result of `Cohort.prec_s`. Samples that share the most stand together, which
    needs the extra ``cohort``.
    """
    style.expect(cohort, Cohort)
    figure, ax = style.one_panel(ax, (7, 6))
    shared, order = _shared_probes(cohort, regions), np.arange(len(cohort))
    if shared.any():
        hierarchy = require("scipy.cluster.hierarchy", "cohort")
        distances = shared.max() - shared[np.triu_indices(len(shared), 1)]
        order = hierarchy.leaves_list(hierarchy.linkage(distances, "average"))
    shown = np.ma.array(shared[np.ix_(order, order)], mask=np.eye(len(order), dtype=bool))
    image = ax.imshow(shown, "cividis", vmin=0, vmax=max(shared.max(), 1), interpolation="none")
    names = list(cohort)
    labels = [literal(names[i]) for i in order] if len(order) <= _MOST_NAMED else []
    ax.set_xticks(range(len(labels)), labels, rotation=90, size=6)
    ax.set_yticks(range(len(labels)), labels, size=6)
    ax.figure.colorbar(image, ax=ax, shrink=0.6, label="Probes shared")
    style.title(ax, f"Shared {' and '.join(sorted(set(regions['alteration']))) or 'regions'}")
    return figure


def _shared_probes(cohort: Cohort, regions: pl.DataFrame) -> Floats:
    """Regions overlap, so each pair remembers how far along the genome it has been counted."""
    rows = {name: i for i, name in enumerate(cohort)}
    loci = cohort.frequency()
    axis = GenomeAxis.of_table(loci)
    regions = axis.place(regions).sort("left")
    firsts = axis.place(loci)["left"].search_sorted(regions["left"], side="left")
    shared, reached = np.zeros((2, len(rows), len(rows)))
    for first, size, members in zip(firsts, regions["n_probes"], regions["samples"], strict=True):
        these = [rows[name] for name in members if name in rows]
        pairs = np.ix_(these, these)
        shared[pairs] += (first + size - np.maximum(reached[pairs], first)).clip(0)
        reached[pairs] = np.maximum(reached[pairs], first + size)
    np.fill_diagonal(shared, 0)
    return np.asarray(shared)
