"""From levels to events and copy numbers, on the scale of the fit's interpretation.

With purity p, c copies where normal cells have n give a ratio of (pc + n(1 − p))/n to the level
of an unaltered genome.
"""

from collections.abc import Iterable

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rjacgh._util.arrays import Floats, Ints, States, logistic
from rjacgh._util.frames import blanked
from rjacgh.posterior import GAIN, LOSS, NORMAL, Posterior
from rjacgh.posterior.alleles import Intervals, Regions, major_and_minor

Numbers = NDArray[np.integer]

#: Without a purity: not even a pure tumour falls this far with one of two copies left.
DEEP_DELETION = -1.3
#: Nor does it rise this far with twice the normal copies.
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
    fit: Posterior, probe: Numbers, level: Floats, margin: Floats, call: Numbers
) -> pl.Series:
    """Which gains are amplifications, and which losses deep deletions.

    ``probe`` is one in the middle of each stretch. The level must pass the limit, and stay half
    of the way there if it errs by ``margin``.
    """
    shift, (low, high) = level - fit.interpretation.diploid, _event_limits(fit, probe)
    deep = (call == LOSS) & (shift < low) & (shift + margin < low / 2)
    amplified = (call == GAIN) & (shift > high) & (shift - margin > high / 2)
    return _EVENTS[np.where(deep | amplified, call, NORMAL)]


def event_chances(fit: Posterior, probe: Numbers, level: Floats, margin: Floats) -> list[Floats]:
    """That the level is past the limit of a deep deletion, and past that of an amplification.

    Its posterior is taken to be logistic, with 95% of it within ``margin``.
    """
    shift, (low, high) = level - fit.interpretation.diploid, _event_limits(fit, probe)
    scale = np.maximum(margin, 1e-9) / np.log(0.975 / 0.025)
    return [logistic(excess / scale) for excess in (low - shift, shift - high)]


def counted_chances(fit: Posterior, probe: Numbers, regions: Intervals) -> list[Floats]:
    """`event_chances`, from the karyotypes of the draws."""
    assert fit.interpretation.karyotypes
    totals = total_copies(fit.interpretation.karyotypes.states)
    least = _least_amplified(normal_copies(fit, probe), _doubling(fit))
    amplified = np.zeros(len(probe))
    for copies in np.unique(least):
        amplified = np.where(least == copies, regions.most(totals >= copies, True), amplified)
    return [regions.most(totals == 0, True), amplified]


def copy_numbers(
    fit: Posterior, probe: Numbers, level: Floats, errors: Floats, call: Numbers, event: pl.Series
) -> list[pl.Series]:
    """Given a purity, the copy number and its posterior; null where sex is unknown.

    It is the likeliest of those that go with the ``call`` and the ``event``.
    """
    if (purity := fit.interpretation.purity) is None:
        return []
    shifts = (level - fit.interpretation.diploid)[:, None]
    normal = normal_copies(fit, probe)[:, None]
    shifts = shifts.clip(_FLOOR - _beyond_two(normal))
    variance = errors[:, None] ** 2 + _STRAY**2 + (_STRAY_SHARE * shifts) ** 2
    misfit = (shifts - _expected(_COPIES, purity, normal)) ** 2 / variance / _DEGREES_OF_FREEDOM
    prior = (1 + np.abs(_COPIES - _doubling(fit) * normal)) ** -2.0
    found = prior * (1 + misfit) ** (-(_DEGREES_OF_FREEDOM + 1) / 2)
    found /= found.sum(axis=1, keepdims=True)
    listed = np.add.reduceat(found, np.arange(MAX_LISTED + 1), axis=1)
    named, calls = event.is_not_null().to_numpy()[:, None], call[:, None]
    extreme = (_COPIES == 0) | (_least_amplified(normal, _doubling(fit)) <= _COPIES)
    fitting = (np.sign(_COPIES - normal) == calls.astype(np.int8) - NORMAL) & (extreme | ~named)
    best = np.where(fitting, found, -1).argmax(axis=1)
    return _copy_columns(fit, probe, best, found[np.arange(len(best)), best], listed.T.copy())


def counted_events(fit: Posterior, probe: Numbers, copies: pl.Series, call: Numbers) -> pl.Series:
    """`events`, from the likeliest number of ``copies``; null where that is."""
    total, least = copies.to_numpy(), _least_amplified(normal_copies(fit, probe), _doubling(fit))
    named = (call == LOSS) & (total == 0) | (call == GAIN) & (total >= least)
    return _EVENTS[np.where(named, call, NORMAL)]


def counted_copies(fit: Posterior, first: Ints, last: Ints, copies: pl.Series) -> list[pl.Series]:
    """`copy_numbers` of the segments ``first:last``, from the karyotypes of the draws."""
    assert fit.interpretation.karyotypes
    totals = total_copies(fit.interpretation.karyotypes.states)
    segments, best = Regions.of_segments(fit, first, last), copies.fill_null(0).to_numpy()
    listed = [segments.share(totals.clip(0, MAX_LISTED), i) for i in range(MAX_LISTED + 1)]
    return _copy_columns(fit, (first + last) // 2, best, segments.share(totals, best), listed)


def _copy_columns(
    fit: Posterior, probe: Numbers, best: Numbers, chance: Floats, listed: Iterable[Floats]
) -> list[pl.Series]:
    columns = [
        pl.Series("copy_number", best),
        pl.Series("p_copy_number", chance),
        *(pl.Series(f"p_cn{i}", p) for i, p in enumerate(listed)),
    ]
    return [blanked(column, fit.unknown_copies[probe]) for column in columns]


def total_copies(states: States) -> Ints:
    major, minor = major_and_minor(states)
    return major + minor


def chosen_solution(fit: Posterior) -> dict[str, float] | None:
    """With fitted alleles, what `Solutions.chosen` gives."""
    found = fit.interpretation.solutions
    return found.chosen(fit.settings.solution) if found else None


def normal_copies(fit: Posterior, probe: Numbers) -> Ints:
    """The copies of these probes in the patient's normal cells."""
    return fit.signal.normal_copies(fit.settings.normal_ploidy)[probe].astype(np.int64)


def _doubling(fit: Posterior) -> float:
    """The tumour's copies for each normal one."""
    ploidy = found["ploidy"] if (found := chosen_solution(fit)) else fit.settings.ploidy
    return (ploidy or fit.settings.normal_ploidy) / fit.settings.normal_ploidy


def _beyond_two(normal: Numbers | int) -> Floats:
    """How much lower one copy lies among this many than among two."""
    return np.asarray(np.log2(np.maximum(normal, 2) / 2))


def _event_limits(fit: Posterior, probe: Numbers) -> tuple[Floats, Floats | float]:
    if (purity := fit.interpretation.purity) is None:
        return DEEP_DELETION - _beyond_two(fit.settings.normal_ploidy), AMPLIFICATION
    return _limits(normal_copies(fit, probe), purity, _doubling(fit))


def _limits(normal: Numbers, purity: float, doubling: float) -> tuple[Floats, Floats]:
    """The shifts beyond which no copy is left, and from which there are over twice the ploidy."""

    def between(copies: Numbers | int) -> Floats:
        return (_expected(copies - 1, purity, normal) + _expected(copies, purity, normal)) / 2

    return between(1), between(_least_amplified(normal, doubling))


def _least_amplified(normal: Numbers, doubling: float) -> Ints:
    return np.asarray(np.maximum(round(2 * doubling) * normal + 1, 5))


def _expected(copies: Numbers | int, purity: float, normal: Numbers) -> Floats:
    floor = 2 ** (_FLOOR - _beyond_two(normal))
    return np.asarray(np.log2(np.maximum(purity * copies / normal + 1 - purity, floor)))
