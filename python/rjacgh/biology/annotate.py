"""The biological columns of a fit's tables."""

from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rjacgh.biology import copies, sex
from rjacgh.biology.quality import quality
from rjacgh.draws import Floats
from rjacgh.genome import sex_chromosomes
from rjacgh.posterior.probes import CALLS, GAIN, LOSS, NORMAL

if TYPE_CHECKING:
    from rjacgh.result import Fit

#: Without a purity: the shifts that not even a pure tumour reaches with one copy, or with four.
DEEP_DELETION, AMPLIFICATION = -1.3, 1.1
_EVENTS = pl.Series("event", ["deep_deletion", None, "amplification"])
_Z95 = 1.959964


def annotate_probes(probes: pl.DataFrame, fit: "Fit") -> pl.DataFrame:
    """Mark the probes of an undetermined X, and withdraw their calls."""
    marked = np.zeros(probes.height, np.bool_)
    if fit.undetermined is not None:
        marked[fit.layout.rows] = fit.undetermined
    return _marked(probes, marked, [])


def annotate_segments(segments: pl.DataFrame, fit: "Fit") -> pl.DataFrame:
    """Add events, the mark of an undetermined X and, given a purity, copy numbers."""
    counts, level = segments["n_probes"].to_numpy(), segments["mean"].to_numpy()
    first = counts.cumsum() - counts
    chromosome = fit.layout.chromosome_of(first)
    marked = np.zeros(len(first), np.bool_)
    if fit.undetermined is not None:
        marked = 2 * np.add.reduceat(fit.undetermined, first, dtype=np.int64) >= counts
    number = {name: i for i, name in enumerate(CALLS.to_list())}
    call = np.where(marked, NORMAL, [number[name] for name in segments["call"].to_list()])
    added = [events(fit, chromosome, level, call)]
    if fit.settings.purity is not None:
        errors = (segments["mean_high"].to_numpy() - level) / _Z95
        added += _copy_numbers(fit, chromosome, level, errors, fit.settings.purity)
    return _marked(segments, marked, added)


def annotate_summary(row: dict[str, Any], fit: "Fit") -> dict[str, Any]:
    """Add what was inferred and adjusted, and the sample's quality."""
    notes = {"sex": fit.settings.sex, "reference_sex": fit.settings.reference_sex} | fit.notes
    keys = (*sex.NOTES, "covariates", "covariate_sd")
    return row | quality(fit) | {key: notes.get(key) for key in keys}


def undetermined(fit: "Fit") -> NDArray[np.bool_] | None:
    """The probes whose call depends on whether the shift of X is a difference in sex."""
    if fit.notes.get("x_status") != "undetermined" or fit.settings.relative:
        return None
    on_x = np.repeat(_kinds(fit) == "X", np.diff(fit.layout.offsets))
    shift, limit = fit.marginals.level - fit.labels.baseline, fit.labels.min_shift
    # Each probe is called against both normal levels; a clear gain or loss holds under either.
    other = shift - fit.notes["x_shift"]
    call = np.where(other > limit, GAIN, np.where(other < -limit, LOSS, NORMAL))
    return np.asarray(on_x & (call != fit.marginals.call))


def events(
    fit: "Fit", chromosome: NDArray[np.integer], level: Floats, call: NDArray[np.integer]
) -> pl.Series:
    """Which of these gains are amplifications, and which of the losses deep deletions."""
    shift, purity = level - _unaltered_level(fit), fit.settings.purity
    low, high = (
        (DEEP_DELETION, AMPLIFICATION)
        if purity is None
        else copies.limits(_normal_copies(fit)[chromosome], purity, fit.settings.ploidy or 2)
    )
    extreme = (call == LOSS) & (shift < low) | (call == GAIN) & (shift > high)
    return _EVENTS.gather(pl.Series(np.where(extreme, call, NORMAL)))


def blanked(column: pl.Series, where: NDArray[np.bool_]) -> pl.Series:
    """The column with nulls in these rows."""
    if not where.any():
        return column
    return column.gather(pl.Series(np.arange(len(where))).scatter(np.flatnonzero(where), None))


def _marked(table: pl.DataFrame, marked: NDArray[np.bool_], added: list[pl.Series]) -> pl.DataFrame:
    table = table.hstack([*added, pl.Series("undetermined", marked)])
    if marked.any():
        table.replace_column(table.get_column_index("call"), blanked(table["call"], marked))
    return table


def _copy_numbers(
    fit: "Fit", chromosome: NDArray[np.integer], level: Floats, errors: Floats, purity: float
) -> list[pl.Series]:
    """The likeliest copy number and the whole posterior; null on an X of unknown sex."""
    shift, normal = level - _unaltered_level(fit), _normal_copies(fit)[chromosome]
    found = copies.posterior(shift, errors, normal, purity, fit.settings.ploidy or 2)
    listed = np.add.reduceat(found, np.arange(copies.MAX_LISTED + 1), axis=1)
    columns = [
        pl.Series("copy_number", found.argmax(axis=1)),
        pl.Series("p_copy_number", found.max(axis=1)),
        *(pl.Series(f"p_cn{i}", p) for i, p in enumerate(listed.T.copy())),
    ]
    unsure = fit.notes.get("sex") is None or fit.notes.get("x_status") == "undetermined"
    return [blanked(column, (_kinds(fit) == "X")[chromosome] & unsure) for column in columns]


def _unaltered_level(fit: "Fit") -> float:
    """The baseline, except that ``"cran"`` keeps its own whatever the ploidy."""
    settings = fit.settings
    if settings.model == "cran" and settings.ploidy is not None and settings.baseline is None:
        return copies.diploid_level(fit.labels.peaks, fit.layout, settings)
    return fit.labels.baseline


def _kinds(fit: "Fit") -> NDArray[np.str_]:
    """``"X"``, ``"Y"`` or ``""`` for each chromosome of the layout."""
    kinds = sex_chromosomes(fit.layout.chroms, fit.settings.build)
    return np.array([kinds.get(name, "") for name in fit.layout.chroms])


def _normal_copies(fit: "Fit") -> NDArray[np.int64]:
    """How many copies of each chromosome the patient's normal cells have."""
    kinds = _kinds(fit)
    return 2 - ((kinds == "Y") | (kinds == "X") & (fit.notes.get("sex") == "male"))
