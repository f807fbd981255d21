"""Another rule for calls, which keeps what a sample has learned from its lead where it can."""

from dataclasses import replace

from rjacgh.models import model_of
from rjacgh.posterior import Interpretation, Posterior
from rjacgh.posterior.interpretation import interpret
from rjacgh.posterior.lattice import Expected, Karyotypes, Solutions, solve
from rjacgh.settings import Settings


def reinterpret(fit: Posterior, settings: Settings) -> Interpretation:
    """A stated purity, ploidy or baseline replaces the lead's copies with the sample's own."""
    model, meaning, old = model_of(fit.signal, settings), fit.interpretation, fit.settings
    same_scale = replace(settings, min_shift=old.min_shift, solution=old.solution) == old
    if not (fit.member and fit.member.lead and same_scale):
        return interpret(model, fit.draws)
    if not (found := meaning.solutions) or not meaning.karyotypes:
        rule = replace(model, settings=replace(settings, baseline=meaning.baseline))
        return replace(interpret(rule, fit.draws), ambiguous=meaning.ambiguous)
    if settings.solution == old.solution:
        return interpret(model, fit.draws, (found, meaning.karyotypes))
    chosen = found.number(settings.solution)
    exists = chosen < len(found.means["purity"])
    return interpret(model, fit.draws, (found, under(fit, found, chosen) if exists else None))


def under(fit: Posterior, found: Solutions, solution: int) -> Karyotypes | None:
    """The copies of a sample's runs under one of some solutions, which need not be its own."""
    purity, ploidy, doubled = (found.means[n][solution] for n in ("purity", "ploidy", "doubled"))
    settings = replace(fit.settings, solution=None)
    expected = Expected(p_tumour=0.0)
    if purity:
        stated = {
            "purity": settings.purity or max(purity, 0.01),
            "ploidy": min(max(ploidy, 0.5), 12),
        }
        settings, expected = replace(settings, **stated), Expected(p_doubled=float(doubled > 0.5))
    return solve(model_of(fit.signal, settings), fit.draws, expected)[1]
