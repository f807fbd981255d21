"""From levels to events and copy numbers, on the scale of the fit's interpretation.

With purity p, c copies where normal cells have n give a ratio of (pc + n(1 − p))/n to the level
of an unaltered genome.
"""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rjacgh._util.arrays import Floats, Ints
from rjacgh._util.frames import blanked
from rjacgh.posterior import GAIN, LOSS, NORMAL, Posterior

Numbers = NDArray[np.integer]

#: Without a purity: not even a pure tumour falls this far with one copy left.
DEEP_DELETION = -1.3
#: Nor does it rise this far with four.
AMPLIFICATION = 1.1
#: The last column of a posterior stands for this many copies or more.
MAX_LISTED = 8
_COPIES = np.arange(201)
#: Background keeps a log2 ratio from meaning anything below this.
_FLOOR = -3.0
#: How far waves and subclones move a level from its copy number's, however many probes it has.
_STRAY = 0.03
#: An error in the purity moves it too, by this share of the level.
_STRAY_SHARE = 0.05
#: Heavy tails, so that a subclonal level splits its probability between two copy numbers.
_DEGREES_OF_FREEDOM = 4
_EVENTS = pl.Series("event", ["deep_deletion", None, "amplification"])


def events(
    fit: Posterior, chromosome: Numbers, level: Floats, margin: Floats, call: Numbers
) -> pl.Series:
    """Which gains are amplifications, and which losses deep deletions.

    The level must pass the limit, and stay half of the way there if it errs by ``margin``.
    """
    shift, purity = level - fit.interpretation.diploid, fit.interpretation.purity
    low, high = (
        (DEEP_DELETION, AMPLIFICATION)
        if purity is None
        else _limits(_normal_copies(fit)[chromosome], purity, fit.settings.ploidy or 2)
    )
    deep = (call == LOSS) & (shift < low) & (shift + margin < low / 2)
    amplified = (call == GAIN) & (shift > high) & (shift - margin > high / 2)
    return _EVENTS.gather(pl.Series(np.where(deep | amplified, call, NORMAL)))


def copy_numbers(
    fit: Posterior, chromosome: Numbers, level: Floats, errors: Floats
) -> list[pl.Series]:
    """Given a purity, the likeliest copy number and its posterior; null on an X of unknown sex."""
    if (purity := fit.interpretation.purity) is None:
        return []
    shifts = (level - fit.interpretation.diploid).clip(_FLOOR)[:, None]
    normal = _normal_copies(fit)[chromosome, None]
    variance = errors[:, None] ** 2 + _STRAY**2 + (_STRAY_SHARE * shifts) ** 2
    misfit = (shifts - _expected(_COPIES, purity, normal)) ** 2 / variance / _DEGREES_OF_FREEDOM
    prior = (1 + np.abs(_COPIES - (fit.settings.ploidy or 2) * normal / 2)) ** -2.0
    found = prior * (1 + misfit) ** (-(_DEGREES_OF_FREEDOM + 1) / 2)
    found /= found.sum(axis=1, keepdims=True)
    listed = np.add.reduceat(found, np.arange(MAX_LISTED + 1), axis=1)
    columns = [
        pl.Series("copy_number", found.argmax(axis=1)),
        pl.Series("p_copy_number", found.max(axis=1)),
        *(pl.Series(f"p_cn{i}", p) for i, p in enumerate(listed.T.copy())),
    ]
    in_doubt = fit.notes.get("sex") is None or fit.notes.get("x_status") == "undetermined"
    unknown = in_doubt & (np.array(fit.signal.kinds)[chromosome] == "X")
    return [blanked(column, unknown) for column in columns]


def _normal_copies(fit: Posterior) -> Ints:
    """For each chromosome, its copies in the patient's normal cells."""
    single = ("X", "Y") if fit.notes.get("sex") == "male" else ("Y",)
    return np.array([1 if kind in single else 2 for kind in fit.signal.kinds])


def _limits(normal: Numbers, purity: float, ploidy: float) -> tuple[Floats, Floats]:
    """The shifts beyond which no copy is left, and from which there are over twice ``ploidy``."""

    def between(copies: Numbers | int) -> Floats:
        return (_expected(copies - 1, purity, normal) + _expected(copies, purity, normal)) / 2

    return between(1), between(np.maximum(round(ploidy) * normal + 1, 5))


def _expected(copies: Numbers | int, purity: float, normal: Numbers) -> Floats:
    return np.asarray(np.log2(np.maximum(purity * copies / normal + 1 - purity, 2**_FLOOR)))
