"""The posterior as one table of segments, cut at the draws' breakpoints."""

import numpy as np
import polars as pl

from rjacgh._util.arrays import Z95, Floats, Ints, Mask
from rjacgh._util.frames import blanked
from rjacgh.posterior import NORMAL, Posterior, call_names, likeliest
from rjacgh.posterior.alleles import segment_columns
from rjacgh.posterior.bases import typical_gap
from rjacgh.posterior.breakpoints import find_allele_steps, find_steps
from rjacgh.posterior.copies import copy_numbers, counted_copies, counted_events, events
from rjacgh.posterior.locate import Located
from rjacgh.posterior.regions import summarise
from rjacgh.prepare import Signal

#: A breakpoint ends a segment if it is likelier than not, or if its expected step is this large.
_EXPECTED_STEP = 0.5
_LEAST_PROBABILITY = 0.1
#: A gap without probes ends a segment from this many bases, the size of a centromere, if it is
#: also this many typical gaps.
_VOID_BASES = 3e6
_VOID_GAPS = 20


def segment_table(fit: Posterior) -> pl.DataFrame:
    """Segments that cover every probe of the signal once, without overlap."""
    signal, found = fit.signal, fit.marginals
    first = segment_starts(fit)
    counts = np.diff(first, append=len(found.call))
    chromosome, middle = signal.chromosome_of(first), first + counts // 2

    def mean(per_probe: Floats | Mask) -> Floats:
        return np.asarray(np.add.reduceat(per_probe, first, dtype=np.float64) / counts)

    located = Located.of_probes(chromosome, first, first + counts)
    levels = summarise(fit, located, np.arange(len(found.call) + 1.0), 0.5)
    margin = (levels["mean_high"] - levels["mean_low"]) / 2
    start, end = signal.start[first], np.maximum.reduceat(signal.end, first)
    followed = np.flatnonzero(chromosome[1:] == chromosome[:-1])
    end[followed] = np.minimum(end[followed], start[followed + 1] - 1)
    probabilities = {name: mean(getattr(found, name)) for name in ("p_loss", "p_normal", "p_gain")}
    undetermined = np.zeros(len(first), np.bool_)
    if fit.undetermined is not None:
        undetermined = mean(fit.undetermined) >= 0.5
    call = np.where(
        undetermined, NORMAL, likeliest(probabilities["p_loss"], probabilities["p_gain"])
    )
    if alleles := segment_columns(fit, first, first + counts):
        event = counted_events(fit, middle, total := alleles[0] + alleles[1], call)
        copies = [*alleles, *counted_copies(fit, first, first + counts, total)]
    else:
        event = events(fit, middle, levels["mean"], margin, call)
        copies = copy_numbers(fit, middle, levels["mean"], margin / Z95, call, event)
    return pl.DataFrame(
        {
            "sample": [fit.sample] * len(first),
            "chrom": pl.Series(signal.chroms)[chromosome],
            "start": start,
            "end": end,
            "n_probes": counts,
            "call": blanked(call_names(call), undetermined),
            **probabilities,
            **{name: levels[name] for name in ("mean", "mean_low", "mean_high")},
            "event": event,
            **{column.name: column for column in copies},
            "undetermined": undetermined,
        }
    )


def segment_starts(fit: Posterior) -> Ints:
    """Each segment's first probe: after a void, at a new call or state, or at a breakpoint."""
    call, starts = fit.marginals.call, _after_voids(fit.signal)
    changes = np.diff(call.astype(np.int8), prepend=call[0].astype(np.int8))
    steps = find_steps(fit, _LEAST_PROBABILITY, 0.99)
    wanted = steps["probability"] * np.maximum(abs(steps["step"]) / _EXPECTED_STEP, 2) >= 1
    if fit.interpretation.karyotypes:
        states = fit.likeliest_states[0]
        starts[1:] |= states[1:] != states[:-1]
    # A change of call in a breakpoint's interval, and in its direction, is that breakpoint.
    for sign in (-1, 1):
        wanted &= ~_holds(steps, starts | (sign * changes > 0)) | (sign * steps["step"] < 0)
    starts |= changes != 0
    of_shares = find_allele_steps(fit, 0.5, 0.99, steps)
    places = np.append(
        steps["likeliest"][wanted], of_shares["likeliest"][~_holds(of_shares, starts)]
    )
    first = np.union1d(np.flatnonzero(starts), places.astype(np.int64))
    torn = _torn(fit, first)
    torn[1:] |= torn[:-1].copy()
    return _at_new_positions(first[starts[first] | ~torn], fit.signal)


def _torn(fit: Posterior, first: Ints) -> Mask:
    """The pieces whose draws of the opposite call outweigh their own in the mean.

    Such a piece stays with its neighbours of the same call.
    """
    found, side = fit.marginals, fit.marginals.call[first].astype(np.int8) - NORMAL
    shift, loss, gain = (
        np.add.reduceat(each, first)
        for each in (found.level - fit.interpretation.baseline, found.p_loss, found.p_gain)
    )
    return np.asarray((side * shift < 0) & (np.minimum(loss, gain) > 0))


def _holds(steps: dict[str, Floats], marked: Mask) -> Mask:
    """Whether the interval of each breakpoint has a marked probe."""
    known = np.flatnonzero(marked)
    return np.searchsorted(known, steps["last"], "right") > np.searchsorted(known, steps["first"])


def _after_voids(signal: Signal) -> Mask:
    """The probes that start a chromosome, or follow a stretch about which there is no evidence."""
    after = signal.gaps > max(_VOID_BASES, _VOID_GAPS * typical_gap(signal))
    after[signal.offsets[:-1]] = True
    if len(after) < len(signal.rows):
        after[1:] |= np.diff(np.flatnonzero(signal.rows)) > 1
    return after


def _at_new_positions(first: Ints, signal: Signal) -> Ints:
    """Move each boundary back to the first probe at its position, so that segments are disjoint."""
    is_new = np.ones(len(signal.start), np.bool_)
    is_new[1:] = signal.start[1:] != signal.start[:-1]
    is_new[signal.offsets[:-1]] = True
    if is_new[first].all():
        return first
    new = np.flatnonzero(is_new)
    return np.unique(new[np.searchsorted(new, first, side="right") - 1])
