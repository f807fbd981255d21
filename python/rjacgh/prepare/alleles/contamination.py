"""The share of a sample's DNA that is another person's, from the bands of its allele shares.

At one place, one person has two bands: homozygous sites at 0, and heterozygous ones at some lesser
share b, whatever the purity, LOH or mosaicism. A share c of another person splits each in three,
c/2 apart, and does so everywhere. So windows of neighbouring sites each get their own b, and share
c and the noise.
"""

import math
from functools import cache
from itertools import product
from typing import NamedTuple

import numpy as np

from rjacgh._util.arrays import Floats, Ints, Singles, logistic
from rjacgh.prepare.alleles.genotypes import beta_binomial
from rjacgh.prepare.alleles.sites import Reads, Sites


class Contamination(NamedTuple):
    #: The posterior mean of c, which is 0 without evidence.
    share: float
    evidence: str


class _Kind(NamedTuple):
    """What is known of the genotypes at a set of sites."""

    name: str
    #: The shares of heterozygous sites that a window may have.
    rates: tuple[float, ...]
    #: Its possible lesser shares.
    lesser: tuple[float, ...]
    #: The values of c. Without homozygous sites of a known person, c cannot be told from 1 − c.
    foreign: tuple[float, ...]
    window: int


_LESSER = (0.5, 0.44, 0.39, 0.34, 0.29, 0.24, 0.19, 0.14, 0.09, 0.045, 0)
_TO_HALF = (0, 0.03, 0.05, 0.08, 0.11, 0.15, 0.19, 0.24, 0.3, 0.36, 0.43, 0.5)
_PAST_HALF = (0.58, 0.66, 0.74, 0.82, 0.9, 1)
_HOMOZYGOUS = _Kind("homozygous", (0,), (0,), (*_TO_HALF, *_PAST_HALF), 25)
_HETEROZYGOUS = _Kind("heterozygous", (1,), _LESSER, (0, *_TO_HALF[6:], *_PAST_HALF), 25)
_MIXED = _Kind("ungenotyped", (0.12, 0.3, 0.55), _LESSER, _TO_HALF, 60)

#: The chances that another person has 0, 1 or 2 of the allele that the sample has 0 or 1 of.
_OTHER = np.array([[0.62, 0.29, 0.09], [0.27, 0.46, 0.27]])
#: Counts are scaled down to one of these depths, so that all sites have the same bands.
_DEPTHS = (12, 16, 24, 32, 48, 64, 96)
#: Frequencies are rounded to this many steps.
_STEPS = 100
#: The mean and the sd of the homozygous band: of sequencing errors, then of arrays.
_ERRORS = ((0.002, 0.004), (0.008, 0.012))
_OFFSETS = (
    (0.002, 0.004), (0.005, 0.01), (0.01, 0.015), (0.02, 0.03), (0.035, 0.025), (0.045, 0.045),
    (0.07, 0.04), (0.09, 0.065), (0.13, 0.08), (0.16, 0.1),
)  # fmt: skip
#: The sd of a balanced band, apart from sampling.
_SPREADS = (0.015, 0.055, 0.1)
#: The tumour's copy number moves the other person's share by about this much of itself.
_VARIATION = 0.15
#: The share of sites that are in no band.
_STRAY = 0.04
#: The share of sites that have about twice the usual noise.
_POOR = 0.2
#: c is at least this many sds of the narrowest band.
_RESOLVED = 6
#: Under this lesser share, one allele is all but lost.
_FULL_LOH = 0.1
#: More windows would take longer, and change nothing.
_WINDOWS = 48
#: With more cells than this in the table of chances, the search takes only some of the windows.
_LARGE_TABLE = 250_000
#: The share of windows in which two people look like one, as siblings do in a quarter.
_ALIKE = 0.25
#: The share in which one person looks like two, as near duplicated genes.
_MISLEADING = 0.1
#: A window's b may change after each block of this many sites, with one of these chances.
_BLOCK, _CHANGES = 5, (0.01, 0.06, 0.25)
#: Against contamination. It is far above the real odds, since real bands have no exact shape.
_PRIOR_LOG_ODDS = 8


def estimate(sites: Sites, both_alt: Sites | None, genotyped: bool) -> Contamination | None:
    """None if the sites are too few, have too few reads, or are bins of several SNPs.

    The sites at which a normal has ``both_alt`` alleles tell most, where the input lists them.
    """
    if sites.n_snps is not None:
        return None
    kind = _HETEROZYGOUS if genotyped else _MIXED
    if both_alt is not None and 5 * np.count_nonzero(both_alt.tumour.share >= 0) > len(sites.pos):
        sites, kind = both_alt, _HOMOZYGOUS
    return _of_kind(sites.tumour.at(np.flatnonzero(sites.autosomal)), kind)


def _of_kind(reads: Reads, kind: _Kind) -> Contamination | None:
    """Only the alt allele's side counts, which mutations and the rarity of SNPs leave alone."""
    foreign = reads.lesser if kind is _HETEROZYGOUS else 1 - reads.share
    usable = foreign <= (1 if kind is _HOMOZYGOUS else 0.5)
    if kind is _MIXED:  # Half of those on the border belong to each side.
        usable[np.flatnonzero(foreign == 0.5)[::2]] = False
    steps = _STEPS
    if reads.depth is not None and usable.any():
        depths = reads.depth[usable]
        usual = np.quantile(depths[:: 1 + len(depths) // 500], 0.3)
        steps = max((depth for depth in _DEPTHS if depth <= usual), default=_DEPTHS[0])
        usable &= reads.depth >= steps
    foreign = foreign[usable]
    n_windows = min(len(foreign) // kind.window, _WINDOWS)
    if n_windows * -np.log(_MISLEADING) <= _PRIOR_LOG_ODDS:
        return None
    starts = np.linspace(0, len(foreign) - kind.window, n_windows).astype(np.intp)
    shares = foreign[starts[:, None] + np.arange(kind.window)]
    return _judge(np.rint(shares.clip(0) * steps).astype(np.intp), _log_chances(kind, steps), kind)


def _judge(cells: Ints, table: Singles, kind: _Kind) -> Contamination:
    """Search with one b for each window; then let b change in it, as it does at a breakpoint."""
    searched, width = cells[:: 1 + table.size // _LARGE_TABLE], table.shape[-1]
    counts = np.zeros((len(searched), width), np.float32)
    np.add.at(counts, (np.arange(len(searched))[:, None], searched), np.float32(1))
    # Not a matrix product: the threads that BLAS leaves spinning would slow the sampler.
    scores = np.einsum("lnck,wk->lncw", table, counts).max(axis=0)
    likelihoods = _or_else(scores, scores[:, :1], _ALIKE)
    totals = likelihoods.sum(axis=2)
    plain = int(totals[:, 0].argmax())
    support = _support(likelihoods[:, 1:], scores[:, 1:], scores[plain, 0])
    # Where several values of c have all the windows for them, the likelihood decides.
    noise, c = divmod(int((support + totals[:, 1:] / 20).argmax()), support.shape[1])
    two, *ones = _with_breakpoints(cells, table[:, [noise, noise, plain], [1 + c, 0, 0]])
    one = max(ones, key=np.sum)
    log_odds = _support(_or_else(two, ones[0], _ALIKE), two, one) - _PRIOR_LOG_ODDS
    probability = logistic(log_odds)
    # Weighing as for one window gives values between those of the grid.
    near = slice(max(c, 1), c + 3)
    profile = totals.max(axis=0)[near] / len(searched)
    share = np.average(kind.foreign[near], weights=np.exp(profile - profile.max()))
    return Contamination(
        round(float(probability * share), 3),
        f"{np.count_nonzero(two > one)} of {len(cells)} stretches of {kind.window} {kind.name} "
        "sites fit better with a second person",
    )


def _support(two_or_alike: Singles, two: Singles, one: Singles) -> Singles:
    """The log odds of two people over all windows, of which no few can decide."""
    gains = two_or_alike - _or_else(one, two, _MISLEADING)
    return np.asarray(np.minimum(gains, -math.log(_MISLEADING)).sum(axis=-1))


def _or_else(scores: Singles, others: Singles, chance: float) -> Singles:
    """The log-likelihoods of a mixture."""
    return np.asarray(np.logaddexp(scores + math.log1p(-chance), others + math.log(chance)))


def _with_breakpoints(cells: Ints, rivals: Singles) -> Singles:
    """The log-likelihood of each rival in each window, by the forward algorithm on blocks."""
    blocks = rivals.transpose(2, 1, 0)[cells.T.reshape(-1, _BLOCK, len(cells))].sum(axis=1)
    change = np.array(_CHANGES, np.float32)[:, None, None, None]
    even = 1 / len(rivals)
    state, totals = np.full_like(change, even), []
    for chances in np.exp(blocks):
        state = state * chances
        totals.append(state.sum(axis=-1, keepdims=True))
        state = state * ((1 - change) / totals[-1]) + change * even
    scores = np.log(totals).sum(axis=0)[..., 0]
    return np.asarray(scores[scores.sum(axis=1).argmax(axis=0), :, np.arange(rivals.shape[1])])


@cache
def _log_chances(kind: _Kind, steps: int) -> Singles:
    """Of each rounded share, by a window's own parameters, the noise, c, and the share."""
    edges = _OFFSETS if steps == _STEPS else _ERRORS
    noise = np.array([(*edge, spread) for edge, spread in product(edges, _SPREADS)])
    # The axes are the window's b, the noise, c, and the other person's genotype.
    c = np.array(kind.foreign)[:, None]
    other = c * np.array([0, 0.5, 1])

    def bands(own: Floats, chances: Floats) -> Floats:
        poor = np.minimum(2 * noise + 0.01, noise + 0.04)
        usual, worse = (with_noise(own, chances, each) for each in (noise, poor))
        return (1 - _POOR) * usual + _POOR * worse

    def with_noise(own: Floats, chances: Floats, noise: Floats) -> Floats:
        offset, edge_sd, spread = noise.T[..., None, None]
        true = (1 - c) * own[:, None, None, None] + other
        variance = (edge_sd * (1 - 2 * true)) ** 2 + 4 * true * (1 - true) * spread**2
        variance = variance + (_VARIATION * other * (1 - c)) ** 2
        mean = offset + (1 - 2 * offset) * true
        size = mean * (1 - mean) / variance - 1
        each = _rounded(steps, mean * size, (1 - mean) * size)
        return np.asarray((each * chances[:, None]).sum(axis=-2))

    homozygous = bands(np.zeros(1), _OTHER[0])
    heterozygous = bands(np.array(kind.lesser), _OTHER[1]) if any(kind.rates) else homozygous
    mixtures = np.concatenate([(1 - r) * homozygous + r * heterozygous for r in kind.rates])
    if kind is not _HOMOZYGOUS:
        # Full LOH with another person looks like nearly full LOH alone, so it is no evidence.
        lost = np.tile(np.array(kind.lesser) < _FULL_LOH, len(kind.rates))
        mixtures[lost] = mixtures[lost, :, :1]
        mixtures = (mixtures + mixtures[..., ::-1])[..., : steps // 2 + 1]
        mixtures[..., -1] /= 2
    # Bands that the noise would merge cannot be told from a noise of another shape.
    sd = noise[:, 2:] if kind is _HETEROZYGOUS else noise[:, 1:2].clip(0.01 * (steps == _STEPS))
    mixtures[:, (c.T > 0) & (_RESOLVED * sd > c.T)] = 0
    return np.asarray(np.log((1 - _STRAY) * mixtures + _STRAY / mixtures.shape[-1]), np.float32)


def _rounded(steps: int, a: Floats, b: Floats) -> Floats:
    """The chances of a beta-distributed share, as sampled by reads or as rounded."""
    if steps != _STEPS:
        return beta_binomial(steps, a, b)
    x = np.linspace(0, 1, steps + 1).clip(0.1 / steps, 1 - 0.1 / steps).astype(np.float32)
    up, down = (side.astype(np.float32)[..., None] - 1 for side in (a, b))
    logs = up * np.log(x) + down * np.log1p(-x)
    chances = np.exp(np.maximum(logs - logs.max(axis=-1, keepdims=True), -30))
    return np.asarray(chances / chances.sum(axis=-1, keepdims=True))
