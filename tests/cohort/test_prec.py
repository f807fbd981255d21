"""pREC against its definition, evaluated over all runs of probes."""

import dataclasses

import numpy as np
import pytest

N, CHROM = 14, np.repeat([1, 2], [9, 5])
RUNS = [(i, j) for i in range(N) for j in range(i, N) if CHROM[i] == CHROM[j]]


@pytest.fixture(params=range(12))
def case(request, make_cohort):
    """A cohort with shares of gain between 0 and 1, and each sample's probability of each run."""
    rng = np.random.default_rng(request.param)
    shares = rng.choice([0, 0.5, 1, 1, 1], (5, 1, N)) * rng.choice([0, 0.75, *[1] * 12], (5, 4, N))
    cohort = make_cohort(shares, chrom=CHROM, pos=np.arange(N))
    for fit in cohort.values():
        vars(fit)["interpretation"] = dataclasses.replace(fit.interpretation, gain=fit.draws.levels)
    return cohort, {(i, j): shares[:, :, i : j + 1].min(axis=2).mean(axis=1) for i, j in RUNS}


@pytest.mark.parametrize("p", [0.25, 0.5])
def test_prec_a(case, p):
    cohort, probability = case
    weights = np.array([1, 2, 0, 4, 1])
    mean = {run: each @ weights / 8 for run, each in probability.items()}
    expected, i = [], 0
    while i < N:
        j = max((j for j in range(i, N) if mean.get((i, j), 0) >= p), default=i)
        expected += [(i, j, mean[i, j])] * int(mean[i, j] >= p)
        i = j + 1
    found = cohort.prec_a("gain", p=p, weights=weights)
    assert found.select("start", "end", "probability").rows() == expected


@pytest.mark.parametrize(("p", "least"), [(0.25, 1), (0.5, 2), (1, 1)])
def test_prec_s(case, p, least):
    cohort, probability = case
    group = {run: [f"s{a}" for a in np.flatnonzero(x >= p)] for run, x in probability.items()}
    expected = [
        (i, j, len(members), members)
        for (i, j), members in group.items()
        if len(members) >= least and members not in (group.get((i - 1, j)), group.get((i, j + 1)))
    ]
    found = cohort.prec_s("gain", p=p, min_samples=least)
    assert found.select("start", "end", "n_samples", "samples").rows() == expected


def test_nothing_in_common(make_cohort):
    cohort = make_cohort([[0, 1], [0, 0]])
    assert cohort.prec_a("loss").is_empty()
    assert cohort.prec_s("loss").schema == cohort.prec_s("gain", min_samples=1).schema
