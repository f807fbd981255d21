"""Sex chromosomes: tell a difference in sex from an alteration, and take it out of the ratios."""

import logging
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from rjacgh._core import block_medians, common_level, noise
from rjacgh._util.arrays import Floats, Ints, Mask
from rjacgh.data.genome import sex_chromosomes
from rjacgh.settings import Settings

log = logging.getLogger(__name__)

#: The pseudoautosomal regions, which have two copies in both sexes.
PSEUDOAUTOSOMAL = {
    "hg19": {
        "X": ((60_001, 2_699_520), (154_931_044, 155_260_560)),
        "Y": ((10_001, 2_649_520), (59_034_050, 59_363_566)),
    },
    "hg38": {
        "X": ((10_001, 2_781_479), (155_701_383, 156_030_895)),
        "Y": ((10_001, 2_781_479), (56_887_903, 57_217_415)),
    },
}
#: The notes' keys, which are also the summary's.
NOTES = ("sex", "reference_sex", "sex_evidence", "x_status", "x_shift", "y_status")

#: The shifts of X that sex explains. One X against two is 1, but arrays compress that a lot.
_ARRAY_SHIFTS = (0.1, 1.25)
_SEQUENCING_SHIFTS = (0.7, 1.25)
#: Of several common levels of X on an array, the one nearest to this is put down to sex.
_ARRAY_TYPICAL = 0.85
#: Further than this from the autosomes, Y may be missing from the sample or from the reference.
_Y_APART = 0.4
#: Doubling Y gives at most 1, so a higher Y is missing from the reference.
_Y_BEYOND_GAIN = 1.3
#: A lower Y has no coverage.
_Y_ABSENT = -2.0
#: Levels this close count as one, as they do when the baseline is found.
_POOL = 0.06
#: The median of fewer probes may be an outlier.
_FEW_PROBES = 3
#: With this many probes the data are a SNP array or an exome, not a two-colour array.
_DENSE = 50_000


@dataclass(frozen=True)
class _Seen:
    """The values outside the pseudoautosomal regions, less the autosomes' level."""

    x: Floats
    y: Floats
    noise: float
    #: Whether the data are sequencing bins, whose ratios are not compressed.
    sequencing: bool

    @property
    def y_level(self) -> float:
        return float(np.median(self.y)) if len(self.y) else 0.0

    @property
    def y_is_erratic(self) -> bool:
        """Whether Y is background over background."""
        return len(self.y) >= 2 * _FEW_PROBES and noise(self.y) > max(3 * self.noise, 0.5)

    def x_level(self, sign: int) -> float | None:
        """The level of X that a difference in sex, in this direction, would explain."""
        if not len(self.x):
            return None
        low, high = _SEQUENCING_SHIFTS if self.sequencing else _ARRAY_SHIFTS
        medians = sign * block_medians(self.x, 16, 5)
        error = 1.25 * self.noise / (len(self.x) / len(medians)) ** 0.5
        target = 1 if self.sequencing else _ARRAY_TYPICAL
        level = common_level(medians, target, 0.25, max(2 * _POOL, 2.5 * error))
        least = max(low, 3 * error / len(medians) ** 0.5)
        return sign * level if level is not None and least <= level <= high else None

    def whole_x_shift(self) -> float | None:
        """The shift of X, if nearly all of it is moved one way."""
        if len(self.x) < _FEW_PROBES:
            return None
        level = float(np.median(self.x))
        least = max(_ARRAY_SHIFTS[0], 3 * 1.25 * self.noise / len(self.x) ** 0.5)
        moved = np.sign(level) * block_medians(self.x, 8, 5) > min(abs(level) / 3, 0.1)
        return (
            float(np.clip(level, -1.25, 1.25))
            if abs(level) > least and moved.mean() > 0.7
            else None
        )


def rows_of(offsets: Ints, chroms: list[str], build: str | None) -> dict[str, Mask]:
    """The rows of ``"X"`` and of ``"Y"``."""
    kinds, sizes = sex_chromosomes(chroms, build), np.diff(offsets)
    return {kind: np.repeat([kinds.get(name) == kind for name in chroms], sizes) for kind in "XY"}


def adjust(
    values: Floats, table: pl.DataFrame, rows: dict[str, Mask], usable: Mask, settings: Settings
) -> tuple[Floats, dict[str, Any]]:
    """The values without the effect of sex, and notes. An absent Y becomes NaN."""
    if not (rows["X"].any() or rows["Y"].any()):
        return values, {}
    autosomal = values[usable & ~rows["X"] & ~rows["Y"]]
    centre = _centre(autosomal) if settings.baseline is None else settings.baseline
    start, end = table["start"].to_numpy(), table["end"].to_numpy()
    own = {name: _outside_par(rows[name], start, end, name, settings.build) for name in rows}
    seen = _Seen(
        values[own["X"] & usable] - centre,
        values[own["Y"] & usable] - centre,
        noise(autosomal if len(autosomal) > 1 else values[usable]),
        _is_sequencing(start, end, "weight" in table.columns),
    )
    sex, reference, evidence = _infer(seen, settings.sex, settings.reference_sex)
    notes: dict[str, Any] = {"sex": sex, "reference_sex": reference, "sex_evidence": evidence}
    values = values.copy()

    if (rows["X"] & usable).any():
        notes["x_status"] = "as_given"
        if sex and reference and sex != reference:
            sign = 1 if sex == "female" else -1
            level = seen.x_level(sign)
            shift = level or float(sign)
            if level and settings.build is None:
                own["X"] = _likeliest_own(values - centre, rows["X"], start, end, shift)
            values[own["X"]] -= shift
            notes |= {"x_status": "adjusted", "x_shift": shift}
        elif (whole := seen.whole_x_shift()) and seen.y_level > _Y_ABSENT:
            # On SNP arrays and exomes a male's Y is near 0, as a female's is on two-colour arrays.
            unclear = len(values) >= _DENSE and whole < 0 and abs(seen.y_level) < _Y_APART
            suggested = "female" if whole > 0 else "male"
            if (len(seen.y) < _FEW_PROBES or unclear) and _may_differ(suggested, sex, reference):
                notes |= {"x_status": "undetermined", "x_shift": whole}
                log.warning(
                    "sample %r: all of X is shifted by %+.2f, and Y does not tell a difference "
                    "in sex from an alteration. X is undetermined; give sex and reference_sex.",
                    *(table["sample"][0], whole),
                )

    if (rows["Y"] & usable).any():
        notes["y_status"] = "as_given"
    if (rows["Y"] & usable).any() and (usable & ~rows["Y"]).any():
        unreadable = seen.y_is_erratic and (sex != "male" or reference == "female")
        if sex == "female" or unreadable or (sex != "male" and seen.y_level < _Y_ABSENT):
            values[rows["Y"]], notes["y_status"] = np.nan, "absent"
        elif sex == "male" and reference == "female" and seen.y_level > 0:
            values[own["Y"]] -= seen.y_level
            notes["y_status"] = "adjusted"
    return values, notes


def _infer(
    seen: _Seen, sex: str | None, reference: str | None
) -> tuple[str | None, str | None, str]:
    """The sex of the sample and of the reference, where known, and the grounds."""
    if sex and reference:
        return sex, reference, "given"
    y, down, up = seen.y_level, seen.x_level(-1), seen.x_level(1)
    x_text = f" and X at {np.median(seen.x):+.2f}" if len(seen.x) else ""
    grounds = f"Y at {y:+.2f} ({len(seen.y):,} probes){x_text}"
    enough = len(seen.y) >= _FEW_PROBES
    if len(seen.y) and _may_differ("male", sex, reference):
        present = (y > _Y_APART and (down or not len(seen.x))) or (y > _Y_BEYOND_GAIN and enough)
        # CNVkit and its like compare Y with one copy, whatever the reference's sex.
        covered = seen.sequencing and enough and y > -_Y_APART and not seen.y_is_erratic
        if present or (down and (covered or (enough and sex == "male"))):
            return "male", "female", grounds
    if len(seen.y) and _may_differ("female", sex, reference) and y < -_Y_APART and up:
        return "female", "male", grounds
    if sex is None and len(seen.y) and y < _Y_ABSENT:
        return "female", reference, grounds
    if sex is None and seen.sequencing and enough and abs(y) < _Y_APART and not seen.y_is_erratic:
        return "male", reference, grounds
    if sex:
        return sex, reference, "given"
    return None, reference, f"undecided: {grounds}" if len(seen.y) else "no values on Y"


def _may_differ(sample: str, sex: str | None, reference: str | None) -> bool:
    """Whether what is known allows a sample of this sex against a reference of the other."""
    return sex in (None, sample) and reference != sample


def _centre(autosomal: Floats) -> float:
    """Nearly the baseline that the draws will give."""
    if not len(autosomal):
        return 0.0
    medians = block_medians(autosomal, 200, 9)
    middle = float(np.median(medians))
    level = common_level(medians, middle, 0.05, max(_POOL, 1.5 * noise(medians)))
    return middle if level is None else level


def _is_sequencing(start: Ints, end: Ints, weighted: bool) -> bool:
    """Whether probes are bins that abut, or are longer than oligonucleotides and have weights."""
    start, end = start[:2000], end[:2000]
    if len(start) < 2 or np.median(end - start) < 100:
        return False
    return weighted or bool((np.abs(start[1:] - end[:-1]) <= 1).mean() > 0.5)


def _outside_par(rows: Mask, start: Ints, end: Ints, name: str, build: str | None) -> Mask:
    """The rows of a sex chromosome whose middle is outside its pseudoautosomal regions."""
    if build is None:
        return rows
    own, middle = rows.copy(), (start[rows] + end[rows]) // 2
    for low, high in PSEUDOAUTOSOMAL[build][name]:
        own[rows] &= (middle < low) | (middle > high)
    return own


def _likeliest_own(values: Floats, rows: Mask, start: Ints, end: Ints, shift: float) -> Mask:
    """Without a build, spare a human build's pseudoautosomal regions only if they are unshifted."""
    options = [_outside_par(rows, start, end, "X", build) for build in (None, *PSEUDOAUTOSOMAL)]
    return min(options, key=lambda own: np.nansum(np.abs(values[rows] - shift * own[rows])))
