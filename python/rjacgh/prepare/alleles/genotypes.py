"""Which sites are heterozygous in the germline."""

from functools import cache

import numpy as np

from rjacgh._util.arrays import Floats, Ints, Mask, Singles
from rjacgh.prepare.alleles.sites import Reads

#: A genotype counts as known from this posterior probability.
_SURE = 0.9
#: More reads than this tell no more, since the errors of mapping do not average out.
_MAX_DEPTH = 100
#: Beta distributions of the lesser allele's true share. Homozygous sites have 0.5% of errors.
_HOMOZYGOUS, _HETEROZYGOUS = (0.3, 60.0), (40.0, 40.0)
#: Sites with any share, as paralogues give, for each heterozygous one.
_STRAY = 0.05
#: Frequencies are sorted into this many steps from 0 to 0.5.
_STEPS = 100
#: A lesser share under this is far from 0.5 on the noisiest array, and one over the next is near.
_FAR, _BALANCED = 0.12, 0.38
#: With fewer reads, a heterozygous site often shows one allele alone.
_FEW_READS = 10
#: Beside a balanced site, over a quarter are homozygous unless such sites have been left out.
_MIXED_IN = 0.1
#: Fewer cases than this may be chance.
_FEW_CASES = 20
#: Among this many times the usual homozygous sites, a stray is twice as likely.
_ISOLATED = 1.5
#: Over about this many bases, a person's two haplotypes are alike or unlike as a whole.
_LINKAGE = 50_000
#: The most sites that count as one for that.
_MOST_LINKED = 100


def of_normal(normal: Reads) -> tuple[Mask, Mask]:
    """The sites that are surely heterozygous, and those that are surely homozygous."""
    known = ~np.isnan(normal.share)
    if not known.all():
        found = np.zeros((2, len(known)), np.bool_)
        found[:, known] = of_normal(normal.at(np.flatnonzero(known)))
        return found[0], found[1]
    lesser = normal.lesser.clip(0, 0.5)
    if normal.depth is None:
        cell = np.rint(lesser * 2 * _STEPS).astype(np.intp)
        joint = _fitted_bands(np.bincount(cell, minlength=_STEPS + 1))
    else:
        depth = np.rint(np.minimum(normal.depth, _MAX_DEPTH))
        cell = (depth * (_MAX_DEPTH // 2 + 1) + np.rint(lesser * depth)).astype(np.intp)
        joint = _fitted_rate(_count_likelihoods(), cell)
    sure = joint > _SURE * joint.sum(axis=0)
    return sure[1][cell], sure[0][cell]


def beta_binomial(depth: int, a: Floats, b: Floats) -> Floats:
    """The chances of 0 to ``depth`` reads, along a new last axis."""
    k = np.arange(depth)
    steps = np.log((depth - k) * (k + a[..., None]) / ((k + 1) * (depth - k - 1 + b[..., None])))
    logs = np.concatenate([np.zeros((*a.shape, 1)), steps.cumsum(axis=-1)], axis=-1)
    chances = np.exp(logs - logs.max(axis=-1, keepdims=True))
    return np.asarray(chances / chances.sum(axis=-1, keepdims=True))


@cache
def _count_likelihoods() -> Floats:
    """For homozygous, heterozygous and stray sites, by depth and reads of the lesser allele."""
    a, b = np.array([_HOMOZYGOUS, _HETEROZYGOUS, (1, 1)]).T
    table = np.ones((3, _MAX_DEPTH + 1, _MAX_DEPTH // 2 + 1))
    for depth in range(1, _MAX_DEPTH + 1):
        chances = beta_binomial(depth, a, b)
        either = (chances + chances[:, ::-1])[:, : table.shape[2]]
        table[:, depth, : either.shape[1]] = either
    table[2] *= _STRAY
    return table.reshape(3, -1)


def _fitted_rate(likelihoods: Floats, cell: Ints) -> Floats:
    """Joint probabilities, under the share of heterozygous sites that EM finds.

    That share runs from 1% in a pileup of all known SNPs to nearly 1 in a filtered list.
    """
    hom, het, stray = likelihoods[:, cell[:: 1 + len(cell) // 2000]]
    odds = 1.0
    for _ in range(4):
        expected = (odds * (het + stray) / (odds * (het + stray) + hom)).sum()
        odds = (expected + 1) / (len(hom) - expected + 1)
    return np.asarray(likelihoods * np.array([[1], [odds], [odds]]))


def _fitted_bands(counts: Ints) -> Floats:
    """Joint probabilities for frequencies, by EM: a band near 0, and one at 0.5.

    The first lies at 0 on some arrays and at 0.15 on others. Both are Student's t with ν = 8.
    """
    x = np.linspace(0, 0.5, _STEPS + 1)
    centre, variance, size = np.array([[0.05], [0.5]]), np.full((2, 1), 0.07**2), np.ones((2, 1))
    for _ in range(8):
        scale = 9 / (8 + (x - centre) ** 2 / variance)
        bands = scale**4.5
        joint = size * bands / bands.sum(axis=1, keepdims=True)
        own = counts * joint / joint.sum(axis=0)
        size = own.sum(axis=1, keepdims=True) + 1
        pull = own[0] * scale[0]
        centre[0] = min((pull * x).sum() / (pull.sum() + 1), 0.15)
        squares = (own * scale * (x - centre) ** 2).sum(axis=1, keepdims=True)
        variance = ((squares + 0.05**2) / size).clip(0.02**2, np.array([[0.08], [0.15]]) ** 2)
    return np.asarray(joint)


def all_heterozygous(tumour: Reads) -> bool:
    """Whether homozygous sites have evidently been left out. LOH comes in runs, and they do not."""
    lesser = tumour.lesser
    lesser = lesser[~np.isnan(lesser) if tumour.depth is None else tumour.depth >= _FEW_READS]
    beside = lesser[1:][lesser[:-1] > _BALANCED]
    return len(beside) >= _FEW_CASES and bool((beside < _FAR).mean() < _MIXED_IN)


def look_heterozygous(tumour: Reads) -> Mask:
    """The sites that have more of the lesser allele than errors would give. LOH hides others."""
    if tumour.depth is None:
        return tumour.lesser > 0.3
    return (tumour.lesser > 0.08) & (tumour.lesser * tumour.depth > 2.5)


def linked(pos: Ints) -> Singles:
    """How many homozygous sites, spaced as each is, tell as much as a lone one."""
    gaps = np.abs(np.diff(pos, prepend=-_LINKAGE)).astype(np.float32)
    return np.asarray(1 + _LINKAGE / (gaps + _LINKAGE / _MOST_LINKED), np.float32)


def isolation(homozygous_before: Ints) -> Singles:
    """The factor on the odds that each heterozygous site is a stray, given the homozygous ones.

    In a run of homozygosity, the few sites that look heterozygous are paralogues and poor probes.
    They look balanced in the tumour too, whatever it has lost.
    """
    gaps = np.diff(homozygous_before, prepend=0, append=homozygous_before[-1])
    around = (gaps[1:] + gaps[:-1]).astype(np.float32)
    return np.asarray(1 + (around / (_ISOLATED * (around.mean() + 1))) ** 3, np.float32)
