"""What distorts the shares of alleles: folding, reference bias, probes' errors and shared reads."""

import numpy as np

from rjacgh._util.arrays import Floats, Ints, Mask
from rjacgh.prepare.alleles.genotypes import look_heterozygous
from rjacgh.prepare.alleles.sites import Reads, Sites

#: Nearer to 0 or 1 than this, a share may be that of a homozygous site, or of a mutation.
_EDGE = 0.2
#: This many shares do not lie on one side of 0.5 by chance.
_LEAST_TO_FOLD = 10
#: The prior sd of the log of the bias. Real ones lie from 0.9 to 0.95.
_BIAS_SD = 0.1
#: Sites nearer than this, in bases, lie on the same reads or fragments.
_READ_LENGTH = 150
#: Sites this near would share most of their reads.
_CLOSE = 30
#: Fewer close pairs tell nothing, and then sites share reads as they usually do.
_LEAST_PAIRS = 20
#: The median of (a − b)² / (a + b) for independent Poisson counts.
_POISSON = 0.455


def _both_alleles(reads: Reads) -> Mask:
    return reads.lesser > _EDGE


def is_folded(reads: Reads) -> bool:
    """Whether the shares keep to one side of 0.5, but for a stray 1%."""
    inner = reads.share[_both_alleles(reads)]
    sides = np.count_nonzero(inner < 0.5), np.count_nonzero(inner > 0.5)
    return bool(max(sides) >= _LEAST_TO_FOLD and min(sides) < 0.01 * max(sides))


def bias(reads: Reads) -> float:
    """The odds of the alt allele at a balanced site, shrunk to 1.

    Imbalance favours either allele equally often, and so cancels. A small log bias β moves a share
    x by β·x(1 − x).
    """
    share = reads.share[_both_alleles(reads)]
    if len(share) < 2 or is_folded(reads):
        return 1.0
    slope = (share * (1 - share)).mean()
    variance = share.var() / len(share) / slope**2
    return float(np.exp((share.mean() - 0.5) / slope / (1 + variance / _BIAS_SD**2)))


def corrected(tumour: Floats, normal: Floats) -> Floats:
    """Frequencies at heterozygous sites, less the error that each probe also has in the normal.

    The slope is fitted: it is about 0.85 on arrays, and near 0 where the noise is that of sampling.
    A probe's error fades towards 0 and 1.
    """
    error = normal - normal.mean()
    squares = (error**2).sum()
    # One site of a typical error, with a slope of 0, keeps the ratio defined.
    slope = (error * (tumour - 0.5)).sum() / (squares + 0.1**2)
    return np.asarray(tumour - np.clip(slope, 0, 1) * error * (4 * tumour * (1 - tumour)).clip(0))


def on_shared_reads(sites: Sites, kept: Mask, genotyped: bool) -> Mask:
    """Of kept sites on the same reads, all but the deepest.

    A homozygous site repeats nothing that its neighbour says, so it does not compete with one.
    """
    marked, depth = np.zeros(len(kept), np.bool_), sites.tumour.depth
    if depth is None:
        return marked
    rivals = np.flatnonzero(kept if genotyped else kept & look_heterozygous(sites.tumour))
    gaps, depth = np.diff(sites.pos[rivals]), depth[rivals]
    gaps[gaps < 0] = _READ_LENGTH + 1  # A new chromosome.
    if (gaps < _READ_LENGTH).any() and _share_reads(gaps, depth):
        marked[rivals] = _not_deepest(gaps, depth)
    return marked


def _share_reads(gaps: Ints, depth: Floats) -> bool:
    """True unless the depths of close sites differ about as much as those of distant ones."""
    change = np.diff(depth) ** 2 / (depth[1:] + depth[:-1])
    close, far = change[gaps <= _CLOSE], change[gaps > _READ_LENGTH]
    if len(close) < _LEAST_PAIRS:
        return True
    return bool(np.median(close) < 0.6 * max(_POISSON, np.median(far) if len(far) else 0))


def _not_deepest(gaps: Ints, depth: Floats) -> Mask:
    """A chain of close sites is cut into stretches of one read's length, and each keeps one."""
    place, starts = np.append(0, gaps).cumsum(), np.append(True, gaps >= _READ_LENGTH)
    step = (place - np.maximum.accumulate(place * starts)) // _READ_LENGTH
    starts[1:] |= step[1:] != step[:-1]
    stretch = starts.cumsum() - 1
    deepest = np.flatnonzero(depth == np.maximum.reduceat(depth, np.flatnonzero(starts))[stretch])
    marked = np.ones(len(depth), np.bool_)
    marked[deepest[np.diff(stretch[deepest], prepend=-1) > 0]] = False
    return marked
