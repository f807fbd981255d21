"""How likely each sex of sample and reference is, and how far each would shift X and Y.

A level is the sum of what sex does and of what the tumour did. Every hypothesis is weighed with
both, so that "a man who gained X and lost Y" stays a rival of "a woman against a man".
docs/biology.md describes the model. Here "female" is the sex with two X; `sex` swaps them for ZW.

Pairs of numbers are for arrays and for sequencing.
"""

from functools import cache
from math import gamma, pi
from typing import Any, NamedTuple

import numpy as np

from rjacgh._util.arrays import Floats, Mask

#: What is less likely than this is ruled out.
DOUBT = 0.02
#: The standard error of a median over that of a mean, which is √(π/2) for Gaussian noise.
MEDIAN_ERROR = 1.25
#: Given both sexes, a second way to explain a level counts if it is at least this likely, relative
#: to the first. With a lower bar an array, whose compression is unknown, could never have X called.
_RIVAL = 1 / 3

#: The prior of each sex of the sample and of the reference. Most studies match them.
_PAIRS = {
    ("female", "female"): 0.38, ("female", "male"): 0.1, ("female", "mixed"): 0.02,
    ("male", "male"): 0.38, ("male", "female"): 0.1, ("male", "mixed"): 0.02,
}  # fmt: skip
#: The prior of the copies that Y is compared with. CNVkit and Illumina take one or two whatever
#: the reference's sex. `_PART` is that of a pool in which only some have a Y.
_PART = 0.5
_Y_COPIES: dict[str, dict[float, tuple[float, float]]] = {
    "female": {0: (0.55, 0.55), 1: (0.2, 0.4), 2: (0.25, 0.05)},
    "male": {1: (1, 1)},
    "mixed": {_PART: (0.2, 0.4), 1: (0.4, 0.5), 2: (0.4, 0.1)},
}
#: The chance that no cell of a man's sample has kept Y.
_Y_GONE = 0.02

_STEP = 0.02
#: The shifts of X that are tried.
_SHIFTS = np.arange(-65, 66) * _STEP
#: How far an unaltered X, and Y, strays from the autosomes, however many probes it has.
_X_STRAY, _Y_STRAY = 0.05, 0.15
#: The chance and the commonest level of a loss and of a gain. No cell survives without an X.
_X_ALTERATIONS = {"female": ((0.2, -0.22), (0.07, 0.17)), "male": ((0.001, -0.17), (0.2, 0.25))}
# Y's level runs from near 0 to the -20 of empty bins, so the next four are of asinh(2 × level).
_Y_ALTERATIONS = ((0.25, -0.55), (0.05, 0.45))
#: The centre and scale of a Y over mere background: ratios of about 1.4 and 5.
_Y_OVER_NONE = np.array([[1.75], [3.0]]), 0.55
#: Arrays that compare Y with other copies than the reference's have one colour and less background.
_STANDARD_OVER_NONE = np.array([[2.5], [3.0]]), 0.55
#: The scale of background over background.
_NONE_OVER_NONE = 0.55
#: The centre and scale of ln(Y's noise / the autosomes'), if both sides have a Y and if not.
_QUIET = np.array([[0.4], [0.35]]), np.array([[0.5], [0.35]])
_ERRATIC = np.array([[0.9], [1.8]]), np.array([[0.7], [0.5]])
#: About where those two cross.
_ERRATIC_FROM = 2.7
#: The chance that background is quiet all the same, as it is once smoothed or set to one value.
_FLAT = 0.1
#: Below about this level, a Y that a few cells have kept counts as gone.
_FAINTEST = -3


class Copies(NamedTuple):
    """The copies of X and of Y, or of Z and W, that the values are ratios to."""

    #: 1 or 2.
    x: int
    #: 0, 1 or 2.
    y: int


class Seen(NamedTuple):
    """Levels outside the pseudoautosomal regions, less that of the autosomes."""

    #: The medians of a few stretches of X, if it has values, and the error of each.
    x: Floats
    x_error: float
    #: Y's number of values, its median, and their noise and that of the autosomes.
    y_probes: int
    y: float
    y_noise: float
    noise: float
    #: The prior probability that the ratios are of reads, which no background compresses.
    sequencing: float

    @property
    def y_is_erratic(self) -> bool:
        """Whether Y's probes differ so much that no one level is normal for all of them."""
        return self.y_noise > _ERRATIC_FROM * self.noise


class Weighed(NamedTuple):
    """The posterior."""

    #: The probability of each pair of sexes.
    pairs: dict[tuple[str, str], float]
    #: Rows of a probability and a shift that sex causes. NaN: there is no level to call Y against.
    x_shifts: Floats
    y_shifts: Floats
    #: The probability that the sample has no Y, from birth or by loss.
    no_y: float


class _Hypothesis(NamedTuple):
    sex: str
    reference: str
    #: The copies that Y is compared with.
    copies: float
    has_y: bool

    @property
    def y_ratio(self) -> tuple[bool, float | str]:
        """What Y's ratio is of: a Y or none, over what."""
        if self.has_y or not self.copies:
            return self.has_y, self.copies
        return False, "man" if self.reference == "male" else "standard"


class _Hypotheses(NamedTuple):
    rows: list[_Hypothesis]
    #: The rows of each pair.
    pairs: dict[tuple[str, str], slice]
    has_y: Mask
    #: By row, platform and shift.
    prior: Floats


def weigh(seen: Seen, sex: str | None, reference: str | Copies | None) -> Weighed:
    """The posterior, given what is known of the sexes."""
    options = _hypotheses(sex, reference)
    on_x = {each: _x_likelihood(seen, each) for each in {row.sex for row in options.rows}}
    on_y = _y_likelihoods(seen)
    joint = options.prior * np.array([[1 - seen.sequencing], [seen.sequencing]])
    for row, hypothesis in zip(joint, options.rows, strict=True):
        row *= on_x[hypothesis.sex] * on_y.get(hypothesis.y_ratio, 1)
    joint = joint.sum(axis=1) / joint.sum()
    weights = joint.sum(axis=1)

    pairs, x_shifts, y_shifts = {}, [], []
    for pair, rows in options.pairs.items():
        pairs[pair] = total = float(weights[rows].sum())
        if total < DOUBT / 20:
            continue
        masses, shifts = np.array([total]), np.zeros(1)
        if pair[0] != pair[1]:
            masses, shifts = _modes(joint[rows].sum(axis=0))
            shifts = _with_stray(shifts, _modes(on_x[pair[0]])[1])
        x_shifts.append(_rivals(masses, shifts))
        levels = [_y_shift(row, seen, shifts[masses.argmax()]) for row in options.rows[rows]]
        y_shifts.append(_rivals(weights[rows], np.array(levels)))
    no_y = float(weights[~options.has_y].sum())
    return Weighed(pairs, np.vstack(x_shifts), np.vstack(y_shifts), no_y)


@cache
def _hypotheses(sex: str | None, reference: str | Copies | None) -> _Hypotheses:
    y_copies, pairs = _Y_COPIES, _PAIRS
    if isinstance(reference, Copies):
        like = {1: "male", 2: "female"}[reference.x]
        y_copies, pairs = {like: {reference.y: (1, 1)}}, {("female", like): 1, ("male", like): 1}
    elif reference is not None:
        pairs = {pair: chance for pair, chance in pairs.items() if pair[1] == reference}
    rows: list[_Hypothesis] = []
    priors, slices = [], {}
    for (own, other), chance in pairs.items():
        if sex not in (None, own):
            continue
        first, with_y = len(rows), {True: 1 - _Y_GONE, False: _Y_GONE}
        for copies, shares in y_copies[other].items():
            for has_y, share in (with_y if own == "male" else {False: 1.0}).items():
                rows.append(_Hypothesis(own, other, copies, has_y))
                priors.append(chance * share * np.array(shares)[:, None] * _shift_prior(own, other))
        slices[own, other] = slice(first, len(rows))
    return _Hypotheses(rows, slices, np.array([row.has_y for row in rows]), np.array(priors))


def _shift_prior(sex: str, reference: str) -> Floats:
    """By platform, the prior of each of the `_SHIFTS`."""
    if sex == reference:
        return np.tile(_SHIFTS == 0, (2, 1)).astype(np.float64)
    # Two X against one are a ratio of 1 in reads, and anything from 0.1 to that on an array.
    prior = np.array(
        [((_SHIFTS - 0.1) * (1.2 - _SHIFTS)).clip(0), np.exp(-(((_SHIFTS - 0.97) / 0.09) ** 2) / 2)]
    )
    prior /= prior.sum(axis=1, keepdims=True)
    if reference == "mixed":
        # A pool's mean leaves any share of that. Its median leaves all of it, or none.
        share = (prior * _STEP / _SHIFTS.clip(_STEP))[:, ::-1].cumsum(axis=1)[:, ::-1]
        prior = 0.7 * share * (_SHIFTS > 0) + 0.15 * (prior + (_SHIFTS == 0))
    return prior if sex == "female" else prior[:, ::-1]


def _x_likelihood(seen: Seen, sex: str) -> Floats:
    """For each of the `_SHIFTS`. Each stretch in turn stands for X as a whole, and counts as far
    as the others are at its level or are plausible alterations of it."""
    if not len(seen.x):
        return np.ones(len(_SHIFTS))
    x, about = seen.x.clip(-3, 3), (_X_STRAY, seen.x_error, _X_ALTERATIONS[sex])
    others = _level_density(x - x[:, None], *about).clip(max=1)
    weights = np.exp(np.log(others).mean(axis=1))
    return np.asarray(weights @ _level_density(x[:, None] - _SHIFTS, *about))


def _y_likelihoods(seen: Seen) -> dict[tuple[bool, float | str], Floats]:
    """For each `_Hypothesis.y_ratio`, by platform and shift."""
    if not seen.y_probes:
        return {}
    y = min(max(seen.y, -20), 20)
    excess = np.log(np.clip(seen.y_noise / seen.noise, 1, 20))
    quiet, erratic = (
        _student(excess, centre, np.hypot(scale, 1.5 / seen.y_probes**0.5))
        if seen.y_probes > 1
        else 1
        for centre, scale in (_QUIET, _ERRATIC)
    )
    erratic = _FLAT * quiet + (1 - _FLAT) * erratic
    quiet = quiet / (1 + 4 ** (_FAINTEST - y))
    # The error of a median, and the factor by which asinh stretches it.
    z, slope = np.arcsinh(2 * y), 2 / np.hypot(1, 2 * y)
    error = MEDIAN_ERROR * max(seen.y_noise, seen.noise) / seen.y_probes**0.5

    def against(level: Any, stray: float = _Y_STRAY) -> Floats:
        """Of a Y that would lie at this level if it were unaltered."""
        found = _level_density(np.arcsinh(2 * (y - level)), 2 * stray, 2 * error, _Y_ALTERATIONS)
        return np.asarray(quiet * found * 2 / np.hypot(1, 2 * (y - level)))

    def over_none(z: float, centre: Any, scale: float) -> Floats:
        return np.asarray(erratic * slope * _student(z, centre, np.hypot(scale, slope * error)))

    return {
        (True, 0): over_none(z, *_Y_OVER_NONE),
        (True, _PART): against(0.5, 0.3),
        (True, 1): against(0),
        (True, 2): against(_SHIFTS),
        (False, 0): over_none(z, 0, _NONE_OVER_NONE),
        (False, "man"): over_none(-z, *_Y_OVER_NONE),
        (False, "standard"): over_none(-z, *_STANDARD_OVER_NONE),
    }


def _y_shift(row: _Hypothesis, seen: Seen, x_shift: float) -> float:
    """Where an unaltered Y would lie. Over background, only its own level tells, if it has one."""
    sex, _, copies, has_y = row
    if sex == "female":
        return np.nan
    own = seen.y if has_y and not seen.y_is_erratic else np.nan
    return {0: own, _PART: min(max(seen.y, 0), 1), 1: 0, 2: x_shift}[copies]


def _level_density(
    level: Any, stray: float, error: float, alterations: tuple[tuple[float, float], ...]
) -> Floats:
    """Of the level of a chromosome. The size of an alteration has a gamma distribution."""
    density = (1 - sum(p for p, _ in alterations)) * _student(level, 0, np.hypot(stray, error))
    for chance, mode in alterations:
        size = np.maximum(level / mode, 0)
        density += chance / abs(mode) * size * np.exp(-size)
    return np.asarray(density)


def _student(value: Any, centre: Any, scale: Any) -> Any:
    """The density of Student's t with 7 degrees of freedom."""
    base = 1 / (1 + ((value - centre) / scale) ** 2 / 7)
    return (base * base) ** 2 * (gamma(4) / gamma(3.5) / (7 * pi) ** 0.5 / scale)


def _modes(posterior: Floats) -> tuple[Floats, Floats]:
    """The probability about each mode of a posterior on the `_SHIFTS`, and its place."""
    padded = np.concatenate([[0], posterior, [0]])
    rising = padded[1:] > padded[:-1]
    peaks = np.flatnonzero(rising[:-1] & ~rising[1:])
    troughs = np.flatnonzero(np.concatenate([rising[:1], rising[1:] & ~rising[:-1]]))
    left, top, right = padded[peaks], padded[peaks + 1], padded[peaks + 2]
    vertex = (left - right) / (left - 2 * top + right) / 2
    return np.add.reduceat(posterior, troughs), _SHIFTS[peaks] + _STEP * vertex


def _with_stray(shifts: Floats, levels: Floats) -> Floats:
    """Move each shift to a level of X that is near enough to be unaltered, so that none is left."""
    gaps = levels[np.abs(levels - shifts[:, None]).argmin(axis=1)] - shifts
    return np.asarray(shifts + gaps * np.exp(-((gaps / (2 * _X_STRAY)) ** 4)))


def _rivals(weights: Floats, shifts: Floats) -> Floats:
    """The explanations that count within one pair of sexes, which share its probability."""
    kept = weights >= _RIVAL * weights.max()
    return np.column_stack([weights[kept] * (weights.sum() / weights[kept].sum()), shifts[kept]])
