"""The few reasons to doubt a whole sample's calls, and what a run says of them.

A flag goes wherever calls go, so it must be rare. What is common and harmless is only a finding.
"""

import logging
import warnings
from collections.abc import Mapping
from typing import Any

from rjacgh.errors import ConvergenceWarning, counted
from rjacgh.posterior import Posterior
from rjacgh.posterior.member import is_unrelated
from rjacgh.posterior.quality import quality

log = logging.getLogger(__name__)

#: What each flag means. A VCF quotes these, and vcftools takes no comma there.
FLAGS = {
    "poor_quality": "The values are too poor to trust the calls",
    "ambiguous_baseline": "Another level could as well be the normal one",
    "not_converged": "The chains did not agree and another seed may give other calls",
    "contaminated": "A part of the DNA is another person's",
    "other_person": "The genotypes are not those of the patient's other samples",
}
#: Withheld calls are no reason to doubt the others, so this is reported but is no flag.
UNDETERMINED = "undetermined"
#: Nor is it a reason to doubt a sample that its tumour is not that of the patient's others.
UNRELATED = "unrelated"
_MEANINGS = FLAGS | {
    UNDETERMINED: "Sex chromosomes have no call, since their level may be no alteration",
    UNRELATED: "The tumour seems unrelated to that of the patient's clearer samples",
}
_ADVICE = {
    "poor_quality": "Check the normalisation, or leave the sample out.",
    "ambiguous_baseline": "If you know it, give ploidy or baseline.",
    "not_converged": "Ask for a longer run with burn_in and draws.",
    "contaminated": "Check the sample, and the normal that it is paired with.",
    "other_person": "It was fitted without them. Check whose it is.",
    UNDETERMINED: "If you know them, give sex and reference_sex.",
    UNRELATED: "Its calls are its own. It may be a second tumour, or another patient's.",
}
_NAMED = 5


def flags(fit: Posterior, measured: Mapping[str, Any] | None = None) -> dict[str, str]:
    """The fit's flags, each with its grounds or "". ``measured`` is its `quality`, if at hand."""
    measured = measured or quality(fit)
    raised = {}
    if measured["quality"] == "poor":
        raised["poor_quality"] = measured["quality_reason"]
    if fit.interpretation.ambiguous:
        raised["ambiguous_baseline"] = ""
    if not fit.draws.converged:
        raised["not_converged"] = f"after {max(fit.draws.sweeps):,} sweeps"
    if (alleles := fit.signal.alleles) and alleles.contaminated:
        raised["contaminated"] = f"about {alleles.contamination:.0%}"
    if fit.member and fit.member.other_person:
        raised["other_person"] = ""
    return raised


def as_cell(raised: Mapping[str, str]) -> str | None:
    """For a table's column ``flags``."""
    return ",".join(raised) or None


def doubts(fit: Posterior) -> dict[str, str]:
    """What a run should say of a fit: its `flags`, withheld calls, and an unrelated tumour."""
    found = flags(fit) | ({} if fit.undetermined is None else {UNDETERMINED: ""})
    if (member := fit.member) and member.p_related is not None:
        assert fit.lattice
        if is_unrelated(member.p_related, fit.lattice.p_tumour):
            found[UNRELATED] = f"related to {member.lead!r} with probability {member.p_related:.2f}"
    return found


def warn_of(by_sample: Mapping[str, Mapping[str, str]]) -> None:
    """One line for each kind of the samples' `doubts`, however many have it."""
    for kind, meaning in _MEANINGS.items():
        if not (names := [name for name, found in by_sample.items() if kind in found]):
            continue
        shown = ", ".join(
            f"{name!r} ({grounds})" if (grounds := by_sample[name][kind]) else repr(name)
            for name in names[:_NAMED]
        )
        more = f" and {len(names) - _NAMED:,} more" if names[_NAMED:] else ""
        line = (
            f"{kind} in {counted(len(names), 'sample')}: {shown}{more}. {meaning}. {_ADVICE[kind]}"
        )
        if kind == "not_converged":
            warnings.warn(line, ConvergenceWarning, stacklevel=3)
        else:
            log.warning("%s", line)
