"""Joins the fits of a patient's samples. See docs/patients.md.

The clearest sample *leads*. Each of the others is compared with it (`dilution`), and then draws its
paths from its own and from those of the clearest two (`splice`).
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

from rjacgh.patient.dilution import Dilution
from rjacgh.patient.identity import Genotypes, log_odds_of_other
from rjacgh.patient.profile import Profile
from rjacgh.patient.relabel import reinterpret
from rjacgh.patient.splice import Guide, lean
from rjacgh.posterior import Posterior
from rjacgh.posterior.lattice import applies
from rjacgh.posterior.member import Member

_Fit = TypeVar("_Fit", bound=Posterior)

#: Samples are compared with the first of up to so many people, and of so many tumours of each.
_MOST_KINDS = 3


@dataclass
class _Tumour:
    lead: Profile
    #: The lead, and the clearest sample that follows it.
    guides: list[Guide]


def join(fits: Sequence[_Fit]) -> list[_Fit]:
    """The fits of one patient's samples, given each one's fit alone.

    Only fits of the default model to a diploid genome can lean on one another.
    """
    if len(fits) < 2:
        return list(fits)
    if not all(fit.draws.run_means is not None and applies(fit.model) for fit in fits):
        return [replace(fit, member=Member(samples=[fit.sample for fit in fits])) for fit in fits]
    profiles = sorted(map(Profile, fits), key=lambda each: (-each.clarity, each.fit.sample))
    names = [each.fit.sample for each in profiles]
    people = _people(profiles, first=fits[0].sample)
    joined = {}
    for person in people:
        tumours: list[_Tumour] = []
        for sample in person:
            fit, member = _follow(sample, tumours, Member(samples=names))
            member = replace(member, other_person=person is not people[0])
            joined[fit.sample] = replace(fit, member=member)
    return [joined[fit.sample] for fit in fits]  # type: ignore[misc]


def _people(profiles: list[Profile], first: str) -> list[list[Profile]]:
    """The samples of each person. The patient comes first: who has most, or else the ``first``."""
    people: list[tuple[Genotypes | None, list[Profile]]] = []
    for sample in profiles:
        own = Genotypes.of(sample.signal)
        odds = [log_odds_of_other(own, known) for known, _ in people[:_MOST_KINDS]]
        if odds and min(odds) < 0:
            known, samples = people[index := odds.index(min(odds))]
            people[index] = known or own, [*samples, sample]
        else:
            people.append((own, [sample]))
    groups = (samples for _, samples in people)
    return sorted(
        groups, key=lambda own: (-len(own), all(each.fit.sample != first for each in own))
    )


def _follow(sample: Profile, tumours: list[_Tumour], member: Member) -> tuple[Posterior, Member]:
    """The sample's fit, given the clearer ones. It is added to their ``tumours``."""
    rivals = tumours[:_MOST_KINDS]
    free = _without_solution(sample) if rivals else sample
    compared = [(found, tumour) for tumour in rivals if (found := Dilution.of(free, tumour.lead))]
    if not compared:
        tumours.append(_Tumour(sample, [Guide.of(sample)]))
        return sample.fit, replace(member, p_shown=sample.solutions.p_tumour)
    found, tumour = max(compared, key=lambda pair: (pair[0].chances[1], pair[0].log_factor))
    guide = lean(found, tumour.guides)
    if found.chances[2] > 0.5:
        tumours.append(_Tumour(free, [Guide.of(free)]))
    elif len(tumour.guides) == 1 or guide.weight > tumour.guides[1].weight:
        tumour.guides[1:] = [guide]
    return guide.fit, replace(
        member,
        lead=tumour.lead.fit.sample,
        p_related=found.p_related,
        p_shown=found.p_led + (1 - found.p_led) * found.chances[2],
        solutions=None if sample.sites else found.solutions,
    )


def _without_solution(sample: Profile) -> Profile:
    """A stated solution is the lead's to choose, and the others follow it."""
    if (fit := sample.fit).settings.solution is None:
        return sample
    settings = replace(fit.settings, solution=None)
    return Profile(replace(fit, settings=settings, interpretation=reinterpret(fit, settings)))
