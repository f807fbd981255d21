"""`Fit`: one sample's posterior, and the questions that can be asked of it."""

import dataclasses
from dataclasses import dataclass
from os import PathLike
from typing import Any

import polars as pl

from rjacgh._util.checks import real
from rjacgh._util.fork import require_threads
from rjacgh.errors import InputError
from rjacgh.patient.relabel import reinterpret
from rjacgh.posterior import Posterior, calls, diagnostics, states
from rjacgh.posterior.breakpoints import breakpoint_table
from rjacgh.posterior.findings import Described, Finding, findings
from rjacgh.posterior.flags import flags
from rjacgh.posterior.probes import probe_table
from rjacgh.posterior.regions import arm_table, region_table
from rjacgh.posterior.segments import segment_table
from rjacgh.posterior.summary import summary_row
from rjacgh.settings import CALLING_OPTIONS, Settings


@dataclass(frozen=True, eq=False, repr=False)
class Fit(Posterior, Described):
    """The posterior of one sample. It is immutable, and made by `fit` or `load`.

    Tables are polars frames with 1-based, closed coordinates. Every probability is conditional
    on the model, and on the rules for the baseline and the threshold ``min_shift``.
    """

    @property
    def flags(self) -> list[str]:
        """The reasons to doubt all its calls, if any.

        They are ``poor_quality``, ``ambiguous_baseline``, ``not_converged``, ``contaminated`` and
        ``other_person``.
        """
        return list(flags(self))

    def probes(self) -> pl.DataFrame:
        """A row per probe, in genome order, with its probabilities, call and posterior mean level.

        ``outlier_sign`` is 1 or -1 for a probable outlier above or below its level. Results are
        null where there is no evidence: on a chromosome without values, or in a missing run of
        over 50 probes. ``call`` alone is null where sex is ``undetermined``. ``set_aside`` gives
        the reason where a value was not fitted.
        """
        return probe_table(self)

    def segments(self) -> pl.DataFrame:
        """Segments that cover every probe with evidence, neutral stretches included.

        A segment ends at a change of call, at a likely breakpoint, and where evidence stops.
        ``mean`` and its 95% credible interval are those that `regions` gives for it. The
        probabilities are means over its probes; `regions` gives that of the segment as a whole.
        ``event`` marks amplifications and deep deletions. Given ``purity``, ``p_cn0`` to ``p_cn8``
        are the posterior of the copy number, the last for 8 or more. With alleles they need no
        purity, and come with ``major``, ``minor``, ``p_loh`` and the subclonal ``cell_fraction``.
        """
        return segment_table(self)

    def regions(self, intervals: Any = None, *, cytobands: Any = None) -> pl.DataFrame:
        """A row per gene or interval: the probability that all, or any, of it is lost or gained.

        ``call``, ``p_loss`` and ``p_gain`` speak of more than half of its probes. ``evidence`` is
        ``"no_probe"`` where the answer comes from the transition model, ``"outlier"`` where every
        probe is one, and ``"none"`` where there is no answer. ``observed`` is the weighted mean of
        its log2 ratios, and ``mean`` its fitted level.

        Parameters
        ----------
        intervals
            A BED, GTF, GFF3, refFlat or refGene file, a frame, a region such as
            ``"chr17:37.8M-37.9M"``, a list of regions, or a mapping from names to regions. By
            default, the genes that the input names, as a ``.cnr`` does.
        cytobands
            UCSC's cytoBand file or a frame like it, to name each interval's bands.
        """
        return region_table(self, intervals, cytobands)

    def arms(self, cytobands: Any, *, min_fraction: float = 0.8) -> pl.DataFrame:
        """A row per chromosome arm that has probes.

        ``p_loss`` and ``p_gain`` are the probabilities that over ``min_fraction`` of the bases
        that its probes cover are lost or gained.
        """
        return arm_table(self, cytobands, real("min_fraction", min_fraction, 0.5, 1))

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
            real("min_probability", min_probability, 0, 1),
            real("credibility", credibility, 0, 1),
            None if min_step is None else real("min_step", min_step, 0, 10),
        )

    def calls(self, *, fdr: float = 0.05, min_probability: float = 0.25) -> pl.DataFrame:
        """`probes`, with as many losses and gains as keep the expected share of false ones ≤ fdr.

        Many sure calls would leave room for probes that are almost surely normal, so a call also
        needs ``min_probability``. ``q_value`` does not depend on that.
        """
        return calls.call_table(
            self, real("fdr", fdr, 0, 1), real("min_probability", min_probability, 0, 1)
        )

    def single_clones(self, *, min_probability: float = 0.5) -> pl.DataFrame:
        """Probes that stand apart from both neighbours: tiny events, or artefacts.

        One probe cannot tell which. ``probability`` is that of standing apart, and ``shift`` is
        the distance from the neighbours' level.
        """
        require_threads()
        return calls.single_clone_table(self, real("min_probability", min_probability, 0, 1))

    def fraction_altered(self, *, credibility: float = 0.95) -> pl.DataFrame:
        """The share of the covered autosomal bases that is altered, lost and gained."""
        return calls.fraction_table(self, real("credibility", credibility, 0, 1))

    def solutions(self) -> pl.DataFrame:
        """A row per purity and ploidy that could explain the sample, the likeliest first.

        A row stands for those within 0.05 and 0.3 of its own; purity 0 is no tumour. With alleles,
        ``relabel(solution=)`` takes a row's number. From ratios alone, no call rests on them.
        """
        if self.lattice is None:
            raise InputError("solutions needs a fit with normal_ploidy=2, and not relative.")
        return self.lattice.table(self.sample)

    def states(self, k: int | None = None) -> pl.DataFrame:
        """The states of the draws with ``k`` of them; by default the likeliest number."""
        tables = [states.state_table(self, part, k) for part in range(self.draws.n_parts)]
        return states.by_part(tables, self.model.part_names)

    def models(self) -> pl.DataFrame:
        """The posterior probability of each number of states."""
        return states.by_part([*map(states.model_table, self.draws.k.T)], self.model.part_names)

    def diagnostics(self) -> pl.DataFrame:
        """R̂, ESS and Monte Carlo error of each parameter, and that error for the probabilities."""
        return diagnostics.diagnostic_table(self)

    def summary(self) -> dict[str, Any]:
        """The fit in one row: its size, baseline, quality and convergence."""
        return summary_row(self)

    def relabel(self, **options: Any) -> "Fit":
        """The same draws under another rule for calls, such as ``min_shift`` or ``solution``."""
        for name in options.keys() - CALLING_OPTIONS:
            raise InputError(
                f"relabel takes {', '.join(CALLING_OPTIONS)}; '{name}' needs a new fit."
            )
        settings = Settings.of(vars(self.settings) | options)
        if settings == self.settings:
            return self
        interpretation = reinterpret(self, settings)
        return dataclasses.replace(self, settings=settings, interpretation=interpretation)

    def save(self, path: str | PathLike[str], *, force: bool = False) -> None:
        """Write the whole fit to one file, atomically; `load` opens it.

        Without ``force``, it replaces no file but a fit of the same sample.
        """
        from rjacgh.store import save

        save(self, path, force)

    def write(
        self, path: str | PathLike[str], *, format: str | None = None, **options: Any
    ) -> None:
        """Export for another program, in the format that ``format`` or the extension names."""
        from rjacgh.writers import write

        write([self], path, format=format, **options)

    def to_arviz(self) -> Any:
        """The parameters' traces, by chain and draw, for ArviZ."""
        return diagnostics.to_arviz(self)

    def _findings(self) -> tuple[str, list[Finding]]:
        title = f"Fit of {self.sample!r} ({self.settings.model} model, seed {self.settings.seed})"
        return title, findings(self.summary(), self.segments())
