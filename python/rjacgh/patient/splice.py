"""A sample's draws and calls, leaning on those of the patient's clearer samples."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rjacgh import _core
from rjacgh._util.arrays import Codes, Floats, Indices, Mask, Singles
from rjacgh.models import Draws, model_of
from rjacgh.patient.alleles import Phased, deviations_in
from rjacgh.patient.dilution import GOLDEN, Dilution
from rjacgh.patient.profile import Profile, nearest_probes
from rjacgh.patient.ratios import diluted
from rjacgh.patient.relabel import under
from rjacgh.posterior import GAIN, LOSS, Interpretation, Posterior
from rjacgh.posterior.interpretation import interpret
from rjacgh.posterior.lattice import Karyotypes


@dataclass(frozen=True, eq=False, repr=False)
class Guide:
    """A sample whose draws another may take stretches from."""

    fit: Posterior
    #: How far from ½ the alleles of each run truly are, if it has any.
    deviations: Floats | None
    #: Its dilution of the lead, and the log2 of its mean ratio; None for the lead itself.
    dilution: float = 1.0
    centre: float | None = None
    #: How far it counts beside the lead.
    weight: float = 1.0

    @classmethod
    def of(cls, lead: Profile) -> "Guide":
        shares = lead.fit.draws.run_shares if lead.sites else None
        return cls(lead.fit, None if shares is None else lead.unfolded(0.5 - shares))


class Source(NamedTuple):
    """What the extension reads; see its `Source`."""

    draws: Draws
    nearest: Indices
    levels: Singles
    deviations: Singles | None
    priors: Singles


class Sample(NamedTuple):
    """What the extension reads; see its `Sample`."""

    offsets: Indices
    weight_before: Floats
    sum_before: Floats
    means: Singles | None
    errors: Singles | None
    waviness: float
    baseline: float
    alleles: Phased | None
    led: Mask


class _Taken(NamedTuple):
    """For each new run, the source that it was taken from, and its number there."""

    source: Codes
    run: Indices

    def gather(self, per_source: Sequence[NDArray[Any]]) -> NDArray[Any]:
        starts = np.cumsum([0, *map(len, per_source)])
        return np.asarray(np.concatenate(per_source)[starts[self.source] + self.run])


def lean(found: Dilution, guides: Sequence[Guide]) -> Guide:
    """The sample's new fit. The first of the ``guides`` is the lead."""
    sample, fit = found.sample, found.sample.fit
    guides = [guide for guide in guides if guide.deviations is not None or not sample.sites]
    led = (np.arange(fit.draws.n_draws) + 0.5) * GOLDEN % 1 < found.p_led
    sources = [_own_source(sample), *(_source(guide, found) for guide in guides)]
    draws, taken = _splice(found, sources, led)
    meaning, deviations = fit.interpretation, None
    if alone := meaning.karyotypes:
        in_led = np.repeat(led, np.diff(fit.draws.run_offsets).astype(np.int64))
        scaled = under(fit, found.led, 0) if led.any() else alone
        columns = {
            name: taken.gather(
                [np.where(in_led, vars(scaled)[name], vars(alone)[name])]
                + [vars(guide.fit.interpretation.karyotypes)[name] for guide in guides]
            )
            for name in (field.name for field in fields(Karyotypes))
        }
        meaning = interpret(fit.model, draws, (found.solutions, Karyotypes(**columns)))
        shown = taken.gather([each.deviations for each in sources if each.deviations is not None])
        deviations = sample.unfolded(shown.astype(np.float64))
    elif led.any():
        meaning = _by_threshold(found, draws)
        if fit.settings.min_shift is None:
            meaning = _with_calls_of(guides, meaning, taken, fit)
    seen = (found.dilution * found.regression.lead_spread / sample.resolution) ** 2
    return Guide(
        replace(fit, draws=draws, interpretation=meaning),
        deviations,
        found.dilution,
        found.regression.centre,
        found.p_led * seen / (1 + seen),
    )


def _splice(found: Dilution, sources: list[Source], led: Mask) -> tuple[Draws, _Taken]:
    sample, fit = found.sample, found.sample.fit
    given = Sample(
        offsets=sample.signal.offsets,
        weight_before=np.append(0, sample.precisions.cumsum()),
        sum_before=np.append(0, (sample.precisions * sample.values).cumsum()),
        means=fit.draws.run_means,
        errors=fit.draws.run_errors,
        waviness=sample.waviness,
        baseline=found.baseline,
        alleles=found.phased,
        led=led,
    )
    runs = _core.splice(given, sources, fit.settings.seed)
    taken, own = _Taken(runs.pop("source"), runs.pop("run")), runs.pop("own")
    draws = replace(fit.draws, run_states=fit.draws.run_states[own], **runs)
    # What the levels now explain had been put down to waves.
    wave = fit.marginals.level - draws.average(draws.row_levels) + np.asarray(fit.draws.wave)
    return replace(draws, wave=wave.astype(np.float32)), taken


def _by_threshold(found: Dilution, draws: Draws) -> Interpretation:
    """Without alleles: the calls about the lead's baseline, as far as the sample follows it."""
    fit, share = found.sample.fit, found.p_led
    if fit.settings.baseline is not None:
        return interpret(fit.model, draws)
    alone, lead = fit.interpretation, found.lead.fit.interpretation
    rule = replace(fit.settings, baseline=share * found.baseline + (1 - share) * alone.baseline)
    ambiguous = bool(share * lead.ambiguous + (1 - share) * alone.ambiguous > 0.5)
    return replace(interpret(model_of(fit.signal, rule), draws), ambiguous=ambiguous)


def _with_calls_of(
    guides: Sequence[Guide], meaning: Interpretation, taken: _Taken, fit: Posterior
) -> Interpretation:
    """A run that is taken from a guide has its call, however faint it is here."""
    calls = taken.gather([fit.run_calls, *(guide.fit.run_calls for guide in guides)])
    loss, gain = meaning.loss.copy(), meaning.gain.copy()
    for labels, call in ((loss, LOSS), (gain, GAIN)):
        np.copyto(labels[len(fit.draws.levels) :], calls == call, where=taken.source > 0)
    return replace(meaning, loss=loss, gain=gain)


def _own_source(sample: Profile) -> Source:
    draws = sample.fit.draws
    assert draws.run_levels is not None
    shares = draws.run_shares if sample.sites else None
    return Source(
        draws,
        np.arange(len(sample.level), dtype=np.uint32),
        draws.run_levels,
        None if shares is None else (0.5 - shares).astype(np.float32),
        np.ones_like(draws.run_levels),
    )


def _source(guide: Guide, found: Dilution) -> Source:
    """The guide's runs as the sample would show them."""
    draws, sample = guide.fit.draws, found.sample
    assert draws.run_levels is not None
    centre = found.regression.lead_centre if guide.centre is None else guide.centre
    ratios = np.exp2((draws.run_levels.astype(np.float64) - centre).clip(-20, 20))
    dilution, shown = found.dilution / guide.dilution, None
    if sample.sites and guide.deviations is not None:
        shown = sample.folded(deviations_in(ratios, guide.deviations, dilution)).astype(np.float32)
    return Source(
        draws,
        nearest_probes(sample.signal, guide.fit.signal)[0],
        (found.regression.centre + np.log2(diluted(ratios, dilution))).astype(np.float32),
        shown,
        (guide.weight * _commonness(guide.fit) + 1e-6).astype(np.float32),
    )


def _commonness(fit: Posterior) -> Floats:
    """The share of the genome that has each run's label.

    Where two guides differ, the commoner label is the likelier to be that of their ancestor.
    """
    labels, sizes = fit.run_labels, fit.draws.run_ends - fit.draws.run_starts
    return np.asarray((np.bincount(labels, sizes) / sizes.sum())[labels])
