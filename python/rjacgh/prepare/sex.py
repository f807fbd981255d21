"""Sex chromosomes: take a difference in sex out of the ratios, where it is all but certain.

X stands for Z too, and Y for W.
"""

from typing import Any, NamedTuple

import numpy as np

from rjacgh._core import block_medians, common_level, noise
from rjacgh._util.arrays import Codes, Floats, Ints, Mask
from rjacgh.data.probes import EMPTY_BELOW
from rjacgh.errors import InputError, listed
from rjacgh.prepare import pseudoautosomal
from rjacgh.prepare.chromosomes import Genome
from rjacgh.prepare.mask import Reason
from rjacgh.prepare.sex_model import DOUBT, MEDIAN_ERROR, Copies, Seen, Weighed, weigh
from rjacgh.settings import Settings

#: The notes that the summary has too.
NOTES = (
    "sex", "reference_sex", "p_female", "sex_evidence", "sex_chromosomes", "x_status", "x_shift",
    "y_status",
)  # fmt: skip

#: Shifts this close are the same adjustment, since X strays about as far by itself.
_SAME_SHIFT = 0.1
#: Levels this close count as one, as they do when the baseline is found.
_POOL = 0.06
#: The noise that is assumed of values that have none.
_LEAST_NOISE = 0.01
_OTHER_SEX = {"female": "male", "male": "female"}


class Adjusted(NamedTuple):
    values: Floats
    reasons: Codes
    #: The rows of the pseudoautosomal regions, if there are any.
    pseudoautosomal: Mask | None
    notes: dict[str, Any]


def adjust(
    values: Floats, reasons: Codes, genome: Genome, settings: Settings, against: Copies | None
) -> Adjusted:
    """The values without the effect of sex. Those of an absent Y become NaN."""
    table, sexual, usable = genome.table, ~genome.autosomal, reasons == 0
    _refuse_idle_options(genome, settings, against)
    if not (sexual & usable).any():
        return Adjusted(values, reasons, None, {})
    autosomal = values[usable & ~sexual]
    start, end, given = (table[name].to_numpy() for name in ("start", "end", "log2"))
    rows = pseudoautosomal.Rows(
        start=start[sexual],
        end=end[sexual],
        on_y=genome.on_y[sexual],
        labelled=genome.labelled[sexual],
        empty=given[sexual] < EMPTY_BELOW,
        levels=np.where(usable[sexual], values[sexual] - _centre(autosomal), np.nan),
    )
    sd = noise(autosomal if len(autosomal) > 1 else values[usable])
    seen = _seen(rows, genome.build, max(sd, _LEAST_NOISE), p_sequencing(start, end))
    system = "ZW" if genome.is_zw else "XY"
    swapped = _OTHER_SEX if system == "ZW" else {}
    stated = [swapped.get(each or "", each) for each in (settings.sex, settings.reference_sex)]
    found = weigh(seen, stated[0], against or stated[1])
    chances = _chances(found, 0), _chances(found, 1)
    sex, reference = (
        next((k for k, p in each.items() if p >= 1 - DOUBT), None) for each in chances
    )
    notes: dict[str, Any] = {
        "sex": swapped.get(sex or "", sex),
        "reference_sex": None if against else swapped.get(reference or "", reference),
        "p_female": chances[0].get(swapped.get("female", "female"), 0.0),
        "sex_evidence": "given" if all(stated) else _grounds(seen, system),
        "sex_chromosomes": system,
    }

    x_shift, x_rivals = _settle(found.x_shifts) if len(seen.x) else (0.0, [])
    suspected = x_shift or (_likeliest_shift(found.x_shifts) if x_rivals else 0.0)
    flat_male = system == "XY" and min(seen.sequencing, chances[1].get("male", 0)) > 0.5
    regions = pseudoautosomal.find(rows, genome.build, suspected, flat_male)
    shifts = np.where(regions.within, regions.shift * ~rows.on_y, x_shift * ~rows.on_y)
    own_reasons = np.where(regions.unreadable, Reason.PSEUDOAUTOSOMAL, 0)
    if (genome.on_x & usable).any():
        notes |= _status("x", x_shift, x_rivals) | ({"x_shift": suspected} if suspected else {})
    if seen.y_probes:
        # A man's missing Y is a loss, if there is anything to compare it with.
        unknown = np.isnan(found.y_shifts[:, 1])
        absent = found.y_shifts[unknown, 0].sum() if sex == "male" else found.no_y
        if absent >= 1 - DOUBT and (usable & ~genome.on_y).any():
            shifts[rows.on_y], notes["y_status"] = np.nan, "absent"
            own_reasons[rows.on_y] = Reason.ABSENT_Y
        else:
            y_shift, y_rivals = _settle(found.y_shifts[~unknown])
            shifts[rows.on_y & ~regions.within] = y_shift
            notes |= {"y_shift": y_shift} if y_shift else {}
            unsure = absent > DOUBT or (y_shift != 0 and seen.y_is_erratic)
            notes |= _status("y", y_shift, [*y_rivals, None] if unsure else y_rivals)

    values, reasons, within = values.copy(), reasons.copy(), np.zeros_like(sexual)
    values[sexual] -= shifts
    reasons[sexual] = np.where(usable[sexual], own_reasons, reasons[sexual])
    within[sexual] = regions.within
    return Adjusted(values, reasons, within if regions.within.any() else None, notes)


def _refuse_idle_options(genome: Genome, settings: Settings, against: Copies | None) -> None:
    if against and settings.reference_sex:
        raise InputError(
            "reference_sex can have no effect, since the reference's copies of the sex "
            "chromosomes are known. Leave it out."
        )
    system = settings.sex_chromosomes or "none"
    stated = settings.sex or settings.reference_sex or system != "none"
    # A human file may simply lack them. In any other they may be there under another name.
    if stated and not genome.kinds and (genome.build is None or "=" in system):
        raise InputError(
            f"Sample {genome.table['sample'][0]!r} has no sex chromosome among "
            f"{listed(genome.runs[1], 30)}, so the options on sex can have no effect. Leave them "
            "out, name the chromosomes in sex_chromosomes, or give the build if it is human."
        )


def _seen(rows: pseudoautosomal.Rows, build: str | None, sd: float, sequencing: float) -> Seen:
    own = ~rows.in_regions(build)[1] & ~np.isnan(rows.levels)
    x, y = rows.levels[own & ~rows.on_y], rows.levels[own & rows.on_y]
    medians = block_medians(x, 8, 5)
    x_error = MEDIAN_ERROR * sd / np.sqrt(len(x) / len(medians)) if len(x) else 0.0
    y_level = float(np.median(y)) if len(y) else 0.0
    return Seen(medians, x_error, len(y), y_level, noise(y), sd, sequencing)


def _chances(found: Weighed, side: int) -> dict[str, float]:
    """The probability of each sex of the sample (side 0) or of the reference (1)."""
    chances = dict.fromkeys((pair[side] for pair in found.pairs), 0.0)
    for pair, chance in found.pairs.items():
        chances[pair[side]] += chance
    return {sex: round(chance, 6) for sex, chance in chances.items()}


def _settle(weighed: Floats) -> tuple[float, list[float]]:
    """The shift to take out, and how far the most extreme of its plausible rivals are from it."""
    if not len(weighed):
        return 0.0, []
    weights, shifts = weighed[np.argsort(weighed[:, 1])].T
    low, high = shifts[np.searchsorted(weights.cumsum() / weights.sum(), [DOUBT, 1 - DOUBT])]
    chosen = 0.0 if low <= 0 <= high else float(shifts[weights.argmax()])
    return chosen, [float(end - chosen) for end in (low, high) if abs(end - chosen) > _SAME_SHIFT]


def _likeliest_shift(weighed: Floats) -> float:
    weights, shifts = weighed.T
    return float(shifts[np.argmax(weights * (np.abs(shifts) > _SAME_SHIFT))])


def _status(name: str, shift: float, rivals: list[Any]) -> dict[str, Any]:
    """A rival of None says that there may be no such chromosome, or no normal level for it."""
    if rivals:
        return {f"{name}_status": "undetermined", f"{name}_rivals": rivals}
    return {f"{name}_status": "adjusted" if shift else "as_given"}


def _grounds(seen: Seen, system: str) -> str:
    x, y = system[0], system[1]
    on_y = f"{y} at {seen.y:+.2f} ({seen.y_probes:,} probes)"
    on_x = f" and {x} at {np.median(seen.x):+.2f}" if len(seen.x) else ""
    return (on_y if seen.y_probes else f"no values on {y}") + on_x


def _centre(autosomal: Floats) -> float:
    """Nearly the baseline that the draws will give. A stated one is not used, since it may be
    changed after sampling."""
    if not len(autosomal):
        return 0.0
    medians = block_medians(autosomal, 200, 9)
    middle = float(np.median(medians))
    level = common_level(medians, middle, 0.05, max(_POOL, 1.5 * noise(medians)))
    return middle if level is None else level


def p_sequencing(start: Ints, end: Ints) -> float:
    """The prior probability that the probes are bins of reads.

    It rises with the share of them that are longer than oligonucleotides and nearly abut the next.
    """
    start, end = start[:2000], end[:2000]
    bins = (end[:-1] - start[:-1] >= 99) & (np.abs(start[1:] - end[:-1]) <= 1000)
    return float(0.995 - 0.9 * (1 - np.count_nonzero(bins) / len(start)) ** 6)
