"""What a reference, a normal or tracks took out of a sample."""

from typing import TYPE_CHECKING

import numpy as np

from rjacgh.errors import InputError
from rjacgh.fitting.result import Fit
from rjacgh.plots import style
from rjacgh.plots.axis import GenomeAxis
from rjacgh.prepare.bins import centre_kinds, kinds_of

if TYPE_CHECKING:
    from matplotlib.figure import Figure

#: The line has about this many points along the genome.
_POINTS = 500


def removed(fit: Fit) -> "Figure":
    """The values as measured, what the corrections took out of them, and what was fitted.

    Lines are running medians. An event should show in the first and last panels, and not between.
    """
    style.expect(fit, Fit)
    signal, table = fit.signal, fit.table
    if "adjusted" not in table:
        raise InputError(f"Nothing was removed from sample {fit.sample!r}: it was fitted as given.")
    is_counts = "count" in table
    given = table["count" if is_counts else "log2"].to_numpy()
    given = np.log2(np.where(given > 0, given, np.nan)) if is_counts else given.copy()
    centre_kinds(given, kinds_of(table))
    shown = np.flatnonzero(~np.isnan(signal.values + given[signal.rows]))
    before, after = given[signal.rows][shown], signal.values[shown]
    axis = GenomeAxis.of_signal(signal)
    x, chromosome = axis.probe_places(signal)[shown], signal.chromosome_of(shown)
    block = np.arange(len(x)) // max(5, len(x) // _POINTS)
    cuts = np.flatnonzero(np.diff(block + chromosome)) + 1
    limit = max(1.0, 1.1 * float(np.quantile(np.abs(before), 0.97)))
    figure, axes = style.panels((style.WIDE[0], 5.2), 3, sharex=True, sharey=True)
    panels = {"As measured": before, "Removed": before - after, "As fitted": after}
    for ax, (name, values) in zip(axes, panels.items(), strict=True):
        style.dots(ax, x, values)
        medians = (np.array([*map(np.median, np.split(each, cuts))]) for each in (x, values))
        ax.plot(*style.with_gaps(chromosome[np.append(0, cuts)], *medians), color="black", lw=0.7)
        ax.set_ylabel(f"{name}, log$_2$")
        ax.set_ylim(-limit, limit)
        style.mark_chromosomes(ax, axis, named=ax is axes[-1])
    style.title(axes[0], fit.sample)
    return figure
