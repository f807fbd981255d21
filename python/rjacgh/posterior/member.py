"""`Member`: what a sample's fit keeps of the patient's other samples."""

from dataclasses import dataclass

from rjacgh._util.arrays import Record
from rjacgh.posterior.lattice import Solutions


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Member(Record):
    """The patient's name is in the settings."""

    #: All that were fitted together, from the clearest tumour to the faintest.
    samples: list[str]
    #: The clearer sample with which this one was compared, if there is any of the same person.
    lead: str | None = None
    #: The probability that its tumour, if it has one, is related to the lead's.
    p_related: float | None = None
    #: Whether its genotypes differ from those of the patient.
    other_person: bool = False
    #: The share of the draws in which its calls are those of a tumour.
    p_shown: float = 1.0
    #: Its tumour fraction, if it has a lead and its interpretation has no solutions.
    solutions: Solutions | None = None


def is_unrelated(p_related: float, p_tumour: float) -> bool:
    """Whether a tumour that is not the lead's is likelier than not."""
    return p_tumour * (1 - p_related) > 0.5
