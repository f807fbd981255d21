"""`Fit`: one sample's posterior, and the questions that can be asked of it."""

import dataclasses
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from typing import Any

import polars as pl

from rjacgh import _core
from rjacgh.draws import Draws
from rjacgh.errors import InputError
from rjacgh.layout import Layout
from rjacgh.posterior import diagnostics, states
from rjacgh.posterior.labels import Labels, label
from rjacgh.posterior.probes import NORMAL, Marginals, marginals, probe_table
from rjacgh.posterior.segments import segment_table
from rjacgh.settings import LABEL_OPTIONS, Settings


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

    def probes(self) -> pl.DataFrame:
        """A row per probe, in genome order, with its probabilities, call and posterior mean level.

        ``outlier_sign`` is 1 or -1 for a probable outlier above or below its level. Results are
        null where there is no evidence: on a chromosome without values, or in a missing run of
        over 50 probes.
        """
        from rjacgh.biology.annotate import annotate_probes

        return annotate_probes(
            probe_table(self.table, self.layout, self.draws, self.marginals), self
        )

    def segments(self) -> pl.DataFrame:
        """Segments that cover every probe with evidence, neutral stretches included.

        ``mean`` is that of the segment's own probes, with a 95% credible interval. The
        probabilities are means over its probes; `regions` gives that of the segment as a whole.
        """
        from rjacgh.biology.annotate import annotate_segments

        return annotate_segments(
            segment_table(self.sample, self.layout, self.draws, self.marginals), self
        )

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
        from rjacgh.biology.annotate import annotate_summary

        draws, labels = self.draws, self.labels
        watched = draws.scalar_names[:2]
        rows = [
            row
            for part in range(draws.n_parts)
            for row in diagnostics.trace_rows(draws, part, watched)
        ]
        shifts = [abs(level - labels.baseline) for level, _ in labels.peaks]
        row = {
            "sample": self.sample,
            "model": self.settings.model,
            "seed": self.settings.seed,
            "n_probes": self.table.height,
            "fraction_altered": float((self.marginals.call != NORMAL).mean()),
            "k": float(draws.k.mean()),
            "baseline": labels.baseline,
            "baseline_ambiguous": labels.ambiguous,
            "min_shift": labels.min_shift,
            "levels_under_threshold": any(
                0.5 < shift / max(labels.min_shift, 1e-9) <= 1 for shift in shifts
            ),
            "converged": draws.converged,
            "sweeps": max(draws.sweeps),
            "rhat": max(row["rhat"] for row in rows),
            "ess": min(row["ess"] for row in rows),
            "mcse": float(diagnostics.probability_errors(draws, labels).mean()),
            "chain_disagreement": _core.disagreement(draws, labels.loss, labels.gain),
        }
        return annotate_summary(row, self)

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
