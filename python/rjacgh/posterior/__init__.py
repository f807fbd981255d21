"""From draws to answers. Each module here makes tables from a `Posterior`."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from rjacgh import _core
from rjacgh._util.arrays import Codes, Floats, Mask, Record, States
from rjacgh.models import Draws, Model, model_of
from rjacgh.posterior.interpretation import (
    GAIN,
    LOSS,
    NORMAL,
    Interpretation,
    call_names,
    likeliest,
)
from rjacgh.posterior.lattice import Solutions, applies, solve
from rjacgh.posterior.member import Member
from rjacgh.prepare import Signal
from rjacgh.settings import Settings

__all__ = ["GAIN", "LOSS", "NORMAL", "Interpretation", "Posterior", "call_names", "likeliest"]


class Marginals(NamedTuple):
    """Posterior means, for each probe of the signal."""

    p_loss: Floats
    p_normal: Floats
    p_gain: Floats
    level: Floats
    #: `LOSS`, `NORMAL` or `GAIN`.
    call: Codes


@dataclass(frozen=True, eq=False, repr=False)
class Posterior(Record):
    """What was fitted, what was drawn, and what it means: all that a saved fit holds."""

    signal: Signal
    settings: Settings
    draws: Draws
    interpretation: Interpretation
    #: The software that made the draws.
    versions: dict[str, str]
    #: None unless it was fitted together with other samples of its patient.
    member: Member | None = None

    @property
    def sample(self) -> str:
        """The sample's name."""
        return str(self.table["sample"][0])

    @property
    def patient(self) -> str | None:
        """The patient's name, if it was given."""
        return self.settings.patient

    @property
    def table(self) -> pl.DataFrame:
        """The input, in genome order."""
        return self.signal.table

    @property
    def notes(self) -> dict[str, Any]:
        """What was inferred and adjusted before sampling, such as the sex."""
        return self.signal.notes

    @property
    def model(self) -> Model:
        return model_of(self.signal, self.settings)

    @cached_property
    def marginals(self) -> Marginals:
        draws, meaning = self.draws, self.interpretation
        loss, gain = draws.average(meaning.loss), draws.average(meaning.gain)
        normal = 1 - loss
        normal -= gain
        for p in (loss, normal, gain):
            p.clip(0, 1, out=p)
        return Marginals(loss, normal, gain, draws.average(draws.row_levels), likeliest(loss, gain))

    @cached_property
    def likeliest_states(self) -> tuple[States, Floats]:
        """With karyotypes: each probe's state, which goes with its call, and its probability."""
        found = self.interpretation.karyotypes
        assert found
        return _core.likeliest_states(self.draws, found.states, found.calls)

    @property
    def run_calls(self) -> Codes:
        """The call of each run of the draws."""
        meaning, rows = self.interpretation, self.draws.run_rows
        return likeliest(meaning.loss[rows], meaning.gain[rows])

    @property
    def run_labels(self) -> States:
        """The major and minor copies of each run, or without those its call."""
        found = self.interpretation.karyotypes
        return found.states if found else self.run_calls.astype(np.uint16)

    @cached_property
    def lattice(self) -> Solutions | None:
        """The posterior of purity and ploidy. From ratios alone, no call rests on it."""
        if self.interpretation.solutions or not applies(self.model):
            return self.interpretation.solutions
        return (self.member and self.member.solutions) or solve(self.model, self.draws)[0]

    @cached_property
    def unknown_copies(self) -> Mask:
        """The probes of sex chromosomes whose copies in normal cells are not known."""
        notes, unknown = self.notes, np.zeros(len(self.signal.values), np.bool_)
        if notes.get("sex") is None or notes.get("x_status") == "undetermined":
            unknown |= self.signal.on("X", "Z")
            # Sites are kept on two copies alone.
            if (sites := self.signal.alleles) and notes.get("x_status") != "undetermined":
                unknown &= not unknown[sites.probe].any()
        if notes.get("y_status") == "undetermined":
            unknown |= self.signal.on("Y", "W")
        return unknown

    @cached_property
    def undetermined(self) -> Mask | None:
        """The probes of the signal whose call depends on a sex that is not known, if any.

        Each is called under every plausible shift. A clear gain or loss holds under them all.
        """
        if self.settings.relative or not self.notes.keys() & {"x_rivals", "y_rivals"}:
            return None
        marked = np.zeros(len(self.signal.values), np.bool_)
        for name, kinds in (("x", "XZ"), ("y", "YW")):
            for shift in self.notes.get(f"{name}_rivals", ()):
                probes, limit = self.signal.on(*kinds), self.interpretation.min_shift
                level = self.marginals.level[probes] - self.interpretation.baseline
                other = 0 if shift is None else level - shift  # Nothing to be altered from.
                call = np.where(other > limit, GAIN, np.where(other < -limit, LOSS, NORMAL))
                marked[probes] |= call != self.marginals.call[probes]
        return marked if marked.any() else None
