"""Simulated exomes that break the lattice's assumptions, with their truth.

Events come by another process than its prior expects: a tumour may lean to gains, to losses or to
copy-neutral LOH, may shatter a chromosome, and may double late or early.
"""

import numpy as np
import polars as pl

from rjacgh.data.genome import CHROMOSOME_LENGTHS

TROUBLES = ("subclones", "folded", "waves", "faint", "few")
SIZES = np.array([*CHROMOSOME_LENGTHS["hg19"].values()][:22]) // 150_000
EDGES = np.append(0, SIZES.cumsum())
N = EDGES[-1]
SNPS_IN_BIN = 8


def altered(rng: np.random.Generator, copies: np.ndarray, kinds: np.ndarray) -> np.ndarray:
    """One loss, gain or copy-neutral LOH, with the chances ``kinds``, in (2, sites) copies."""
    first, last = EDGES[(chrom := rng.integers(22)) : chrom + 2]
    cuts = np.sort(rng.integers(first, last, 2))
    first, last = [(first, last), (first, cuts[0]), (cuts[1], last), cuts][rng.integers(4)]
    new, side, kind = copies.copy(), rng.integers(2), rng.choice(3, p=kinds)
    own, other = new[side, first:last], new[1 - side, first:last]
    other += (kind == 2) & (own > 0) & (other > 0)
    own += (own > 0) * (1 if kind == 1 else -1)
    return new if new.sum(0).min() > 0 else copies


def clones(rng: np.random.Generator, troubles: set[str]) -> tuple[np.ndarray, np.ndarray, bool]:
    """The clones' karyotypes and their shares, and whether the genome has doubled."""
    kinds, trunk = rng.dirichlet([3, 2.5, 0.8]), np.ones((2, N), int)
    events = rng.integers(2, 7) if "few" in troubles else int(10 * 6 ** rng.random())
    for _ in range(events):
        trunk = altered(rng, trunk, kinds)
    if doubled := rng.random() < (0.1 if "few" in troubles else 0.35):
        trunk *= 2
        for _ in range(int(events * rng.uniform(0.3, 2)) + 2):
            trunk = altered(rng, trunk, np.array([0.65, 0.3, 0.05]))
    if "few" not in troubles and rng.random() < 0.25:
        first, last = EDGES[(chrom := rng.integers(12)) : chrom + 2]
        kept = np.sort(rng.integers(first, last, 30)).searchsorted(np.arange(first, last)) % 2
        trunk[0, first:last] *= kept | (trunk[1, first:last] == 0)
    count, share = rng.integers(3), rng.uniform(0, 0.03 if "few" in troubles else 0.15)
    if "subclones" in troubles:
        count, share = rng.integers(1, 4), 0.5
    found = [trunk] * (count + 1)
    while count and np.any([clone != trunk for clone in found], axis=(0, 1)).mean() < share:
        index = rng.integers(1, count + 1)
        found[index] = altered(rng, found[index], kinds)
    return np.array(found), rng.dirichlet([4] + [2] * count), doubled


def wave(rng: np.random.Generator, slope: float) -> np.ndarray:
    """With sd 1, and sharper peaks than troughs."""
    spectrum = np.fft.rfft(rng.normal(size=N)) / (np.fft.rfftfreq(N) + 1 / 2000) ** slope
    values = np.fft.irfft(spectrum, N)
    values = np.exp(0.3 * values / values.std())
    return (values - values.mean()) / values.std()


def tumour(seed: int, number: int, trouble: str) -> pl.DataFrame:
    """``trouble`` is one of `TROUBLES`, or "mixed" for each of them with a chance of 0.4."""
    rng = np.random.default_rng([seed, number, (*TROUBLES, "mixed").index(trouble)])
    troubles = (
        {each for each in TROUBLES if rng.random() < 0.4} if trouble == "mixed" else {trouble}
    )
    karyotypes, shares, doubled = clones(rng, troubles)
    purity = rng.uniform(0.05, 0.2) if "faint" in troubles else rng.uniform(0.2, 1)
    cells = np.tensordot(shares, karyotypes, 1)
    mixed = purity * cells + 1 - purity
    waves = rng.uniform(0.1, 0.2) if "waves" in troubles else rng.uniform(0.02, 0.06)
    log2 = np.log2(mixed.sum(0)) + waves * wave(rng, rng.uniform(0.35, 0.6))
    log2 += 0.2 * rng.standard_t(5, N)
    depth = 1 + rng.poisson(rng.uniform(30, 100) * mixed.sum(0) / mixed.sum(0).mean())
    share = mixed[rng.integers(2, size=N), np.arange(N)] / mixed.sum(0)
    odds = 0.94 * np.exp(rng.normal(0, 0.1 + 0.03 * wave(rng, 0.5).clip(-3), N))
    alt = rng.binomial(depth, (odds * share / (odds * share + 1 - share)).clip(0.003, 0.997))
    chrom = np.repeat(np.arange(22), SIZES)
    # The state of most cells, which need not be that of the largest clone.
    states = np.sort(karyotypes, axis=1)
    votes = np.tensordot((states[:, None] == states).all(2), shares, (1, 0))
    minor, major = states[votes.argmax(0), :, np.arange(N)].T
    table = pl.DataFrame({
        "sample": f"{trouble}{number:03d}", "chrom": chrom + 1,
        "pos": (np.arange(N) - EDGES[chrom]) * 150_000 + 1, "log2": log2 - np.median(log2),
        "ref": depth - alt, "alt": alt, "major": major, "minor": minor,
        "purity": purity, "ploidy": cells.sum(0).mean(), "doubled": int(doubled),
    })  # fmt: skip
    c = pl.col
    if "folded" not in troubles:
        heterozygous = pl.Series(rng.random(N) < 0.45)
        return table.with_columns(pl.when(heterozygous).then(c("ref", "alt")))
    # Bins that sum up SNPs after folding each.
    folded = table.with_columns(
        ref=pl.max_horizontal("ref", "alt"), alt=pl.min_horizontal("ref", "alt")
    )
    number = c("pos") // (150_000 * SNPS_IN_BIN)
    return folded.group_by("chrom", bin=number, maintain_order=True).agg(
        c("sample", "pos", "major", "minor", "purity", "ploidy", "doubled").first(),
        c("log2").mean(), c("ref", "alt").sum(), n_snps=pl.len(),
    ).drop("bin")  # fmt: skip
