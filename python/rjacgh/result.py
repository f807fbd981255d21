"""`Fit`: one sample's posterior, and the questions that can be asked of it."""

import dataclasses
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rjacgh import _core
from rjacgh.biology import annotate
from rjacgh.draws import Draws
from rjacgh.errors import InputError
from rjacgh.layout import Layout
from rjacgh.posterior import diagnostics, states
from rjacgh.posterior.labels import Labels, label
from rjacgh.posterior.probes import NORMAL, Marginals, marginals, probe_table
from rjacgh.posterior.segments import segment_table
from rjacgh.queries import calls
from rjacgh.queries.breakpoints import breakpoint_table
from rjacgh.settings import LABEL_OPTIONS, Settings, checked_number


@dataclass(frozen=True, eq=False, repr=False)
class Fit:
    """The posterior of one sample. It is immutable, and made by `fit` or `load`.

    Tables are polars frames with 1-based, closed coordinates. Every probability is conditional
    on the model, the baseline and the threshold ``min_shift``.
    """

    #: The input, in genome order.
    table: pl.DataFrame
    settings: Settings
    draws: Draws
    #: What was inferred and adjusted before sampling, such as the sex.
    notes: dict[str, Any]
    #: The software that made the draws.
    versions: dict[str, str]

    @property
    def sample(self) -> str:
        """The sample's name."""
        return str(self.table["sample"][0])

    @cached_property
    def layout(self) -> Layout:
        return Layout.of(self.table, self.settings)

    @cached_property
    def labels(self) -> Labels:
        return label(self.draws, self.layout, self.settings)

    @cached_property
    def marginals(self) -> Marginals:
        return marginals(self.draws, self.labels)

    @cached_property
    def undetermined(self) -> NDArray[np.bool_] | None:
        """The probes of the layout that have no call because X may be shifted by sex, if any."""
        return annotate.undetermined(self)

    def probes(self) -> pl.DataFrame:
        """A row per probe, in genome order, with its probabilities, call and posterior mean level.

        ``outlier_sign`` is 1 or -1 for a probable outlier above or below its level. Results are
        null where there is no evidence: on a chromosome without values, or in a missing run of
        over 50 probes. ``call`` alone is null where X is ``undetermined``.
        """
        return annotate.annotate_probes(
            probe_table(self.table, self.layout, self.draws, self.marginals), self
        )

    def segments(self) -> pl.DataFrame:
        """Segments that cover every probe with evidence, neutral stretches included.

        ``mean`` is that of the segment's own probes, with a 95% credible interval. The
        probabilities are means over its probes; `regions` gives that of the segment as a whole.
        ``event`` marks amplifications and deep deletions. Given ``purity``, ``p_cn0`` to ``p_cn8``
        are the posterior of the copy number, the last for 8 or more.
        """
        return annotate.annotate_segments(
            segment_table(self.sample, self.layout, self.draws, self.marginals), self
        )

    def regions(self, intervals: Any, *, cytobands: Any = None) -> pl.DataFrame:
        """A row per gene or interval: the probability that all, or any, of it is lost or gained.

        ``call``, ``p_loss`` and ``p_gain`` speak of more than half of its probes. ``evidence`` is
        ``"no_probe"`` where the answer comes from the transition model, ``"outlier"`` where every
        probe is one, and ``"none"`` where there is no answer.

        Parameters
        ----------
        intervals
            A BED, GTF, GFF3, refFlat or refGene file, a frame, a region such as
            ``"chr17:37.8M-37.9M"``, a list of regions, or a mapping from names to regions.
        cytobands
            UCSC's cytoBand file or a frame like it, to name each interval's bands.
        """
        from rjacgh.queries.regions import region_table

        return region_table(self, intervals, cytobands)

    def arms(self, cytobands: Any, *, min_fraction: float = 0.8) -> pl.DataFrame:
        """A row per chromosome arm that has probes.

        ``p_loss`` and ``p_gain`` are the probabilities that over ``min_fraction`` of the bases
        that its probes cover are lost or gained.
        """
        from rjacgh.queries.regions import arm_table

        return arm_table(
            self, cytobands, checked_number("min_fraction", min_fraction, 0.5, 1, float)
        )

    def breakpoints(
        self,
        *,
        min_probability: float = 0.5,
        credibility: float = 0.9,
        min_step: float | None = None,
    ) -> pl.DataFrame:
        """A row per change of level, with its probability and the size of its ``step``.

        Given that it exists, it lies from ``start`` to ``end`` with probability ``credibility``
        or more, and most likely just after ``pos``. Steps under ``min_step`` do not count; the
        default is 0.1, or ``min_shift`` if that is less.
        """
        return breakpoint_table(
            self,
            _share("min_probability", min_probability),
            _share("credibility", credibility),
            None if min_step is None else checked_number("min_step", min_step, 0, 10, float),
        )

    def calls(self, *, fdr: float = 0.05, min_probability: float = 0.25) -> pl.DataFrame:
        """`probes`, with as many losses and gains as keep the expected share of false ones ≤ fdr.

        Many sure calls would leave room for probes that are almost surely normal, so a call also
        needs ``min_probability``. ``q_value`` does not depend on that.
        """
        return calls.call_table(
            self, _share("fdr", fdr), _share("min_probability", min_probability)
        )

    def single_clones(self, *, min_probability: float = 0.5) -> pl.DataFrame:
        """Probes that stand apart from both neighbours: tiny events, or artefacts.

        One probe cannot tell which. ``probability`` is that of standing apart, and ``shift`` is
        the distance from the neighbours' level.
        """
        return calls.single_clone_table(self, _share("min_probability", min_probability))

    def fraction_altered(self, *, credibility: float = 0.95) -> pl.DataFrame:
        """The share of the covered autosomal bases that is altered, lost and gained."""
        return calls.fraction_table(self, _share("credibility", credibility))

    def states(self, k: int | None = None) -> pl.DataFrame:
        """The states of the draws with ``k`` of them; by default the likeliest number."""
        tables = states.state_tables(self.draws, self.layout, self.labels, k)
        return states.by_part(tables, self._part_names)

    def models(self) -> pl.DataFrame:
        """The posterior probability of each number of states."""
        return states.by_part(states.model_tables(self.draws), self._part_names)

    def diagnostics(self) -> pl.DataFrame:
        """R̂, ESS and Monte Carlo error of each parameter, and that error for the probabilities."""
        offsets = self.layout.offsets.tolist()
        borders = offsets if self._part_names else [0, offsets[-1]]
        tables = diagnostics.diagnostic_tables(self.draws, self.labels, borders)
        return states.by_part(tables, self._part_names)

    def summary(self) -> dict[str, Any]:
        """The fit in one row: its size, baseline, quality and convergence."""
        draws, labels = self.draws, self.labels
        watched = draws.scalar_names[:2]
        rows = [
            row
            for part in range(draws.n_parts)
            for row in diagnostics.trace_rows(draws, part, watched)
        ]
        faint = (abs(self.marginals.level - labels.baseline) > labels.min_shift / 2) & (
            self.marginals.call == NORMAL
        )
        altered = self.fraction_altered().row(0, named=True)
        row = {
            "sample": self.sample,
            "model": self.settings.model,
            "seed": self.settings.seed,
            "n_probes": self.table.height,
            "fraction_altered": altered["fraction"],
            "fraction_altered_low": altered["low"],
            "fraction_altered_high": altered["high"],
            "k": float(draws.k.mean()),
            "baseline": labels.baseline,
            "baseline_ambiguous": labels.ambiguous,
            "min_shift": labels.min_shift,
            "levels_under_threshold": bool(faint.mean() >= 0.05),
            "converged": draws.converged,
            "sweeps": max(draws.sweeps),
            "rhat": max(row["rhat"] for row in rows),
            "ess": min(row["ess"] for row in rows),
            "mcse": float(diagnostics.probability_errors(draws, labels).mean()),
            "chain_disagreement": _core.disagreement(draws, labels.loss, labels.gain),
        }
        return annotate.annotate_summary(row, self)

    def relabel(self, **options: Any) -> "Fit":
        """The same draws under another rule for calls, such as ``min_shift`` or ``baseline``."""
        for name in options.keys() - LABEL_OPTIONS:
            raise InputError(f"relabel takes {', '.join(LABEL_OPTIONS)}; '{name}' needs a new fit.")
        settings = Settings.of(dataclasses.asdict(self.settings) | options)
        return dataclasses.replace(self, settings=settings)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the whole fit to one file, atomically; `load` opens it."""
        from rjacgh.store import save

        save(self, path)

    def write(
        self, path: str | PathLike[str], *, format: str | None = None, **options: Any
    ) -> None:
        """Export for another program, in the format that ``format`` or the extension names."""
        from rjacgh.writers import write

        write([self], path, format=format, **options)

    def to_arviz(self) -> Any:
        """The parameters' traces, by chain and draw, for ArviZ."""
        from rjacgh.display import to_arviz

        return to_arviz(self)

    def __repr__(self) -> str:
        from rjacgh.display import describe_fit

        return describe_fit(self)

    def _repr_html_(self) -> str:
        from rjacgh.display import fit_html

        return fit_html(self)

    @property
    def _part_names(self) -> list[str] | None:
        return self.layout.chroms if self.settings.scope == "chromosome" else None

    def __getstate__(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in dataclasses.fields(self)}


def _share(name: str, value: float) -> float:
    return float(checked_number(name, value, 0, 1, float))
