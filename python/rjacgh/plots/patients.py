"""A patient's samples above one another, and their tumour fractions."""

from typing import TYPE_CHECKING

import numpy as np

from rjacgh.cohort import Cohort
from rjacgh.errors import InputError, listed
from rjacgh.fitting.result import Fit
from rjacgh.plots import style
from rjacgh.plots.sample import profile

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

#: The axis of tumour fractions is linear up to this, and logarithmic above.
_LINEAR = 0.01
_TICKS = (0, 0.01, 0.03, 0.1, 0.3, 1)


def patient(cohort: Cohort, name: str | None = None, *, region: str | None = None) -> "Figure":
    """A profile for each of a patient's samples, and beside it the tumour fraction.

    A fraction has its 90% interval. Where a tumour is not probable, an open mark at 0 has a line up
    to the fraction that might have gone unseen.

    Parameters
    ----------
    name
        The patient, if the cohort has several.
    region
        A chromosome, or a region like ``"chr17:37M-39M"``. By default, the genome.
    """
    style.expect(cohort, Cohort)
    patients = cohort.patients
    name = next(iter(patients)) if name is None and len(patients) == 1 else name
    if name not in patients:
        raise InputError(f"Name one of the cohort's patients: {listed(patients) or 'it has none'}.")
    fits = [cohort[sample] for sample in patients[name]]
    size = (style.WIDE[0] + 1.5, 1.45 * len(fits) + 0.7)
    figure, axes = style.panels(size, len(fits), 2, width_ratios=[6, 1])
    for fit, ax in zip(fits, axes[::2], strict=True):
        profile(fit, region, ax=ax)
        ax.set_ylabel("Log$_2$ ratio")
        if fit is not fits[0] and (legend := ax.get_legend()):
            legend.remove()
        if fit is not fits[-1]:
            ax.set_xlabel("")
    grid = axes[1].get_gridspec()
    for ax in axes[1::2]:
        ax.remove()
    _draw_fractions(figure.add_subplot(grid[:, 1]), fits)
    figure.suptitle(style.literal(name), x=0.01, ha="left", fontweight="bold")
    return figure


def _draw_fractions(ax: "Axes", fits: list[Fit]) -> None:
    rows = [fit.summary() for fit in fits]
    ax.plot([row["purity"] for row in rows], np.arange(len(rows)), color="#CCCCCC", lw=1)
    for place, row in enumerate(rows):
        if (purity := row["purity"]) is None:
            continue
        ax.plot([row["purity_low"], row["purity_high"]], [place] * 2, color="black", lw=1.5)
        ax.plot(
            purity, place, "o", color="black", mfc="black" if purity else "white", clip_on=False
        )
        text = f"{purity:.1%}" if purity else f"under {row['purity_high']:.1%}"
        text += "" if row["p_tumour"] is None else f"\nP(tumour) {row['p_tumour']:.2f}"
        ax.text(
            0.5, place - 0.1, text, ha="center", va="bottom", size=style.SMALL_TEXT,
            transform=ax.get_yaxis_transform(), bbox={"fc": "white", "lw": 0, "pad": 1},
        )  # fmt: skip
    ax.set_xscale("symlog", linthresh=_LINEAR, linscale=0.5)
    ax.set_xticks(_TICKS, [f"{100 * tick:g}" for tick in _TICKS])
    ax.set(xlim=(0, 1), ylim=(len(rows) - 0.55, -0.5), yticks=[], xlabel="Tumour fraction (%)")
    ax.minorticks_off()
    ax.tick_params(labelsize=style.SMALL_TEXT)
    ax.spines[["top", "right"]].set_visible(False)
