"""The biological columns of a fit's tables."""

from dataclasses import dataclass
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

Numbers = NDArray[np.integer]

#: Without a purity: the shifts that not even a pure tumour reaches with one copy, or with four.
DEEP_DELETION, AMPLIFICATION = -1.3, 1.1
_EVENTS = pl.Series("event", ["deep_deletion", None, "amplification"])
_Z95 = 1.959964


@dataclass(frozen=True, eq=False, repr=False)
class Scale:
    """What a fit's levels mean in copies."""

    #: The level of the normal copy number.
    unaltered: float
    purity: float | None
    ploidy: float
    #: For each chromosome, its copies in the patient's normal cells, and whether that is known.
    normal: NDArray[np.int64]
    known: NDArray[np.bool_]

    @classmethod
    def of(cls, fit: "Fit") -> "Scale":
        settings, unaltered, purity = fit.settings, fit.labels.baseline, fit.settings.purity
        if settings.ploidy is not None and settings.baseline is None:
            unaltered, apparent = copies.ladder(fit.labels.peaks, fit.layout, settings)
            purity = purity and apparent
        kinds, own = _kinds(fit), fit.notes.get("sex")
        normal = 2 - ((kinds == "Y") | (kinds == "X") & (own == "male"))
        known = (kinds != "X") | (own is not None and fit.notes.get("x_status") != "undetermined")
        return cls(unaltered, purity, settings.ploidy or 2, normal, known)

    def events(
        self, chromosome: Numbers, level: Floats, margin: Floats, call: Numbers
    ) -> pl.Series:
        """Which gains are amplifications, and which losses deep deletions.

        The level must pass the limit, and stay half of the way there if it errs by ``margin``.
        """
        shift = level - self.unaltered
        low, high = (
            (DEEP_DELETION, AMPLIFICATION)
            if self.purity is None
            else copies.limits(self.normal[chromosome], self.purity, self.ploidy)
        )
        deep = (call == LOSS) & (shift < low) & (shift + margin < low / 2)
        amplified = (call == GAIN) & (shift > high) & (shift - margin > high / 2)
        return _EVENTS.gather(pl.Series(np.where(deep | amplified, call, NORMAL)))

    def copy_numbers(self, chromosome: Numbers, level: Floats, errors: Floats) -> list[pl.Series]:
        """The likeliest copy number and the whole posterior; null on an X of unknown sex."""
        assert self.purity is not None
        found = copies.posterior(
            level - self.unaltered, errors, self.normal[chromosome], self.purity, self.ploidy
        )
        listed = np.add.reduceat(found, np.arange(copies.MAX_LISTED + 1), axis=1)
        columns = [
            pl.Series("copy_number", found.argmax(axis=1)),
            pl.Series("p_copy_number", found.max(axis=1)),
            *(pl.Series(f"p_cn{i}", p) for i, p in enumerate(listed.T.copy())),
        ]
        return [blanked(column, ~self.known[chromosome]) for column in columns]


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
    margin, scale = segments["mean_high"].to_numpy() - level, Scale.of(fit)
    added = [scale.events(chromosome, level, margin, call)]
    if scale.purity is not None:
        added += scale.copy_numbers(chromosome, level, margin / _Z95)
    return _marked(segments, marked, added)


def annotate_summary(row: dict[str, Any], fit: "Fit") -> dict[str, Any]:
    """Add what was inferred and adjusted, and the sample's quality."""
    notes = {"sex": fit.settings.sex, "reference_sex": fit.settings.reference_sex} | fit.notes
    keys = (*sex.NOTES, "covariates", "covariate_sd")
    scale = {"purity": Scale.of(fit).purity, "ploidy": fit.settings.ploidy}
    return row | quality(fit) | {key: notes.get(key) for key in keys} | scale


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


def _kinds(fit: "Fit") -> NDArray[np.str_]:
    """``"X"``, ``"Y"`` or ``""`` for each chromosome of the layout."""
    kinds = sex_chromosomes(fit.layout.chroms, fit.settings.build)
    return np.array([kinds.get(name, "") for name in fit.layout.chroms])
