"""The comparisons of `cross_check`, and the rules by which each gets its verdict."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rjacgh import _core, hmm
from rjacgh._util.arrays import Codes, Floats
from rjacgh.compat.rfit import PROBABILITIES, RFit, RModel
from rjacgh.fitting.result import Fit
from rjacgh.models.distances import scaled_gaps
from rjacgh.posterior import NORMAL, likeliest

AGREE, NOISE, DEFECT, DIFFER = "agree", "noise", "R defect", "differ"
#: The share of calls that may differ.
CALL_TOLERANCE = 0.005
#: How far apart two posterior means may be in posterior sds, or else in standard errors.
SD_TOLERANCE, NOISE_TOLERANCE = 0.25, 4.0
_R_LOG_FLOOR = np.log(1e-299)
_UNDERFLOW = "D7: an outlier makes R's likelihood underflow"

#: Fits the same probes with this many states.
FitAt = Callable[[int], Fit]


@dataclass(frozen=True)
class Check:
    """A row of `CrossCheck.table`."""

    check: str
    ours: float | None
    r: float | None
    difference: float | None
    tolerance: float | None
    verdict: str | None
    note: str = ""


def distances(ours: Fit, r: RFit, moved: bool) -> Check:
    """The scaled distances within chromosomes. ``moved`` tells that R had made-up positions."""
    within = np.ones(len(r.distances), np.bool_)
    within[ours.signal.offsets[1:] - 1] = False
    mine = np.roll(scaled_gaps(ours.model), -1)[within]
    theirs = r.distances[within]
    if not mine.size:
        return Check("distances", None, None, 0, 1e-12, AGREE, "no probe has a neighbour")
    difference = float(np.abs(mine - theirs).max())
    verdict, note = AGREE, "medians; largest difference"
    if difference > 1e-12 and not theirs.any():
        verdict, note = DEFECT, "D13: R ignores max_distance where all gaps are equal"
    elif difference > 1e-12:
        verdict = DIFFER
    elif moved:
        note = "a nearly regular grid: R was given our distances, to avoid D13"
    medians = float(np.median(mine)), float(np.median(theirs))
    return Check("distances", *medians, difference, 1e-12, verdict, note)


def likelihoods(runs: list[RFit], y: Floats) -> Check:
    """Our log-likelihood at parameters that R drew, against the one that R stored with them."""
    rows = [
        (_model(model, i).log_likelihood(y, r.distances[:-1]), model.log_likelihood[i], model, i)
        for r in runs
        for model in r.parts[0].models.values()
        for i in np.unique(np.linspace(0, len(model.levels) - 1, 25).astype(int))
    ]
    tolerance = 1e-9 * max(1, len(y) / 1000)
    wrong = [row for row in rows if not abs(row[0] - row[1]) <= tolerance]
    unexplained = [row for row in wrong if not _may_underflow(row[2], row[3], y)]
    worst = max(unexplained or rows, key=lambda row: abs(row[0] - row[1]))
    mine, theirs = float(worst[0]), float(worst[1])
    verdict = DIFFER if unexplained else DEFECT if wrong else AGREE
    note = _UNDERFLOW if verdict == DEFECT else f"the worst of {len(rows)} of R's draws"
    return Check("log-likelihood", mine, theirs, abs(mine - theirs), tolerance, verdict, note)


def viterbi_paths(r: RFit, y: Floats) -> Check:
    """Our paths for all of R's draws, against R's counts by probe and state."""
    differing = total = 0
    for model in r.parts[0].models.values():
        counts = np.zeros_like(model.occupancy)
        for i in range(len(model.levels)):
            counts[np.arange(len(y)), _model(model, i).viterbi(y, r.distances[:-1])] += 1
        differing += round(np.abs(counts - model.occupancy * len(model.levels)).sum() / 2)
        total += len(model.levels)
    note = f"probes in another state, over R's {total:,} paths"
    return Check("Viterbi paths", None, None, differing, 0, DIFFER if differing else AGREE, note)


def parameters(ours: Fit, r: RFit, excuse: str | None) -> list[Check]:
    """Posterior means from runs with one number of states; of each kind, the furthest apart.

    ``excuse`` names a defect, already found, by which R has another posterior.
    """
    ((k, model),) = r.parts[0].models.items()
    draws, between = ours.draws, ~np.eye(k, dtype=np.bool_)
    kinds = {
        "levels": (draws.levels.reshape(-1, k), model.levels),
        "variances": (draws.sds.reshape(-1, k) ** 2, model.variances),
        "beta": (draws.transition.reshape(-1, k, k)[:, between], model.beta[between].T),
    }
    checks = []
    for name, (mine, theirs) in kinds.items():
        if not mine.size:
            continue
        gap = np.abs(mine.mean(axis=0) - theirs.mean(axis=0))
        in_sds = gap / mine.std(axis=0)
        # R's own spread is no guide where its chain has hardly moved.
        spread = np.maximum(mine.std(axis=0), theirs.std(axis=0))
        in_errors = gap / spread / np.sqrt(1 / _ess(mine, draws.n_chains) + 1 / _ess(theirs, 2))
        grade = (in_sds > SD_TOLERANCE) * (1 + (in_errors > NOISE_TOLERANCE))
        i = np.lexsort((in_sds, grade))[-1]
        verdict = (AGREE, NOISE, DIFFER)[grade[i]]
        note = f"in posterior sds; {in_errors[i]:.1f} standard errors"
        if verdict == DIFFER and excuse:
            verdict, note = DEFECT, excuse
        means = mine[:, i].mean(), theirs[:, i].mean()
        checks.append(Check(f"{name} at k = {k}", *means, in_sds[i], SD_TOLERANCE, verdict, note))
    return checks


def number_of_states(ours: Fit, r: RFit) -> Check:
    """The distance between the posteriors of k. R's is wrong, so this cannot fail."""
    mine, theirs = ours.draws.k[:, 0], r.parts[0].trace
    size = max(mine.max(), theirs.max()) + 1
    shares = [np.bincount(k, minlength=size) / len(k) for k in (mine, theirs)]
    difference = np.abs(shares[0] - shares[1]).sum() / 2
    verdict, note = AGREE, "means; total variation distance"
    if difference > 0.1:
        verdict, note = DEFECT, "D1-D3, D20: R's k is biased and mixes poorly, so it is no test"
    return Check("number of states", mine.mean(), theirs.mean(), difference, 0.1, verdict, note)


def calls(ours: Fit, r: RFit, fit_at: FitAt, excuse: str | None) -> Check:
    """The share of calls that differ. If it is too large, look for the cause."""
    mine, theirs = _probabilities(ours), r.probabilities
    differing = _differing(mine, theirs)
    verdict, note = AGREE, "shares altered; share that differ"
    if differing.mean() > CALL_TOLERANCE:
        verdict, note = (DEFECT, excuse) if excuse else _cause(mine, r, fit_at)
    altered = (np.mean(_calls(each) != NORMAL) for each in (mine, theirs))
    return Check(
        "calls", next(altered), next(altered), differing.mean(), CALL_TOLERANCE, verdict, note
    )


def _cause(mine: Floats, r: RFit, fit_at: FitAt) -> tuple[str, str]:
    def close(one: Floats) -> bool:
        apart = np.abs(one - r.probabilities).max(axis=1) > 0.1
        return bool((_differing(one, r.probabilities) & apart).mean() <= CALL_TOLERANCE)

    if close(mine):
        return NOISE, "close calls, whose probabilities are within 0.1"
    part = r.parts[0]
    if close(np.sum([w * _probabilities(fit_at(k)) for k, w in part.weights.items()], axis=0)):
        return DEFECT, "D1-D3, D20: the calls agree when we are given R's numbers of states"
    k = max(part.weights, key=part.weights.__getitem__)
    own = fit_at(k).draws.trace("log_likelihood")
    lead = own.mean() - part.models[k].log_likelihood.mean()
    if lead > 2 * own.std():
        return DEFECT, f"D20: R's chain is stuck {lead:.0f} lower in log-likelihood at k = {k}"
    return DIFFER, f"at k = {k}, our log-likelihood less R's is {lead:.0f}; try longer runs"


def times(seconds: float, ours: Fit, r: RFit, r_sweeps: int) -> Check:
    """CPU seconds, which get no verdict."""
    sweeps = ours.draws.sweeps[0] * ours.draws.n_chains
    note = f"for {sweeps:,} sweeps, and for R's {r_sweeps:,} and its tuning"
    return Check("CPU seconds", seconds, r.seconds, None, None, None, note)


def _model(model: RModel, draw: int) -> "hmm.PaperModel":
    return hmm.PaperModel(
        means=model.levels[draw], variances=model.variances[draw], beta=model.beta[:, :, draw]
    )


def _may_underflow(model: RModel, draw: int, y: Floats) -> bool:
    """Whether a probe is so far from every state that its density may be under R's floor."""
    levels, variances = model.levels[draw], model.variances[draw]
    densities = -((y[:, None] - levels) ** 2 / variances + np.log(2 * np.pi * variances)) / 2
    least_step = -model.beta[:, :, draw].max() - np.log(len(levels))
    return bool(densities.max(axis=1).min() + least_step < _R_LOG_FLOOR)


def _ess(traces: Floats, chains: int) -> Floats:
    """Of each column."""
    whole = traces[: len(traces) - len(traces) % chains]
    return np.array([_core.rhat_and_ess(np.ascontiguousarray(t), chains)[1] for t in whole.T])


def _probabilities(fit: Fit) -> Floats:
    return np.column_stack([getattr(fit.marginals, name) for name in PROBABILITIES])


def _calls(probabilities: Floats) -> Codes:
    return likeliest(*probabilities.T[::2])


def _differing(one: Floats, other: Floats) -> NDArray[Any]:
    return np.asarray(_calls(one) != _calls(other))
