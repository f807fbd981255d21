"""`Patient`: the cohort of one patient's samples."""

from rjacgh.cohort import Cohort
from rjacgh.errors import counted
from rjacgh.fitting import UNNAMED
from rjacgh.posterior.findings import Finding, failures, fraction, kinship


class Patient(Cohort):
    """A read-only mapping from sample names to fits, as `fit_patient` returns it.

    It has every method of a `Cohort`. `differences` and `events` say what changed.
    """

    def _findings(self) -> tuple[str, list[Finding]]:
        lines, name = [], None
        for row in (fit.summary() for fit in self.values()):
            name, related = row["patient"], list(kinship(row))
            doubts = [finding for finding in related if finding.topic != "Patient"]
            text = " ".join([fraction(row), *(finding.text for finding in doubts)])
            lines.append(Finding(row["sample"], text, any(each.caution for each in doubts)))
        return (
            f"Patient {name or UNNAMED!r}, with {counted(len(self), 'sample')}",
            lines + failures(self.failed),
        )
