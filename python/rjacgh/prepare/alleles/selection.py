"""Which sites are evidence. Each of the others gets a reason, and is counted."""

import dataclasses
import logging

import numpy as np

from rjacgh import _core
from rjacgh._util.arrays import Floats, Mask, Singles
from rjacgh.errors import InputError
from rjacgh.prepare.alleles import contamination, genotypes, shares
from rjacgh.prepare.alleles.record import Alleles
from rjacgh.prepare.alleles.sites import Sites
from rjacgh.prepare.chromosomes import Genome
from rjacgh.prepare.signal import Signal
from rjacgh.settings import Settings

log = logging.getLogger(__name__)

#: Why a site is set aside, in the order of the tests.
REASONS = (
    "excluded", "no_probe", "duplicate", "no_normal", "single_copy", "homozygous",
    "unclear_genotype", "no_value", "shared_reads",
)  # fmt: skip
#: Two X have over a third as many heterozygous sites as autosomes, and one has a twentieth.
_TWO_X = 0.15
#: The share of an array's sites that are heterozygous, for data that have no autosomes.
_USUAL_RATE = 0.3
#: With more of another person than this, a sample is not the normal's.
_ALL_FOREIGN = 0.92


class _Tally:
    """Which sites are still in, and how many each reason has taken out."""

    def __init__(self, size: int) -> None:
        self.kept, self.counts = np.ones(size, np.bool_), dict[str, int]()

    def set_aside(self, **reasons: Mask) -> None:
        for reason, marked in reasons.items():
            if count := int(np.count_nonzero(marked & self.kept)):
                self.counts[reason] = count
                self.kept &= ~marked


def with_alleles(signal: Signal, genome: Genome, settings: Settings, own: bool) -> Signal:
    """The signal with the alleles of a table, whose rows may be its ``own``."""
    sample, sites = signal.table["sample"][0], Sites.of(genome, signal, settings, own)
    if not own and not sites.near.any():
        raise InputError(
            f"Sample {sample!r}: none of its {len(sites.pos):,} sites with alleles is near a "
            "probe. Give alleles on the same genome, with the same names for its chromosomes."
        )
    if not len(sites.pos):
        return signal
    tally = _Tally(len(sites.pos))
    tally.set_aside(excluded=sites.excluded, no_probe=~sites.near, duplicate=sites.repeated)
    if sites.normal is None:
        homozygous = None
        # No site goes for its own share, since that would lose just the LOH.
        genotyped = sites.n_snps is not None or genotypes.all_heterozygous(sites.tumour)
        heterozygous = genotypes.look_heterozygous(sites.tumour) | genotyped
        tally.set_aside(single_copy=_single_copy(sites, heterozygous, signal, settings))
    else:
        genotyped, (heterozygous, homozygous) = True, genotypes.of_normal(sites.normal)
        tally.set_aside(
            no_normal=np.isnan(sites.normal.share),
            single_copy=_single_copy(sites, heterozygous, signal, settings),
        )
        homozygous &= tally.kept
        tally.set_aside(homozygous=homozygous, unclear_genotype=~heterozygous)
    tally.set_aside(no_value=np.isnan(sites.tumour.share))
    tally.set_aside(shared_reads=shares.on_shared_reads(sites, tally.kept, genotyped))
    alleles = None
    if tally.kept.any():
        alleles = _record(
            sites, tally.kept, homozygous, genotyped, signal, "on_array" in genome.table
        )
        if sites.normal is not None and (alleles.contamination or 0) > _ALL_FOREIGN:
            raise InputError(
                f"Sample {sample!r} and its normal are of different people: their genotypes "
                "differ at scattered sites, and not in runs, as LOH would have them. Check which "
                "files belong together, or give the sample's alleles without a normal."
            )
    if tally.counts:
        unplaced = tally.counts.get("no_probe", 0) + tally.counts.get("no_normal", 0)
        log.log(
            logging.WARNING if alleles is None or 2 * unplaced > len(sites.pos) else logging.INFO,
            "sample %r: set aside the alleles at %s of %s sites (%s)",
            *(sample, f"{sum(tally.counts.values()):,}", f"{len(sites.pos):,}"),
            ", ".join(f"{reason}: {count:,}" for reason, count in tally.counts.items()),
        )
    notes = signal.notes | {"sites_set_aside": tally.counts}
    return dataclasses.replace(signal, alleles=alleles, notes=notes)


def _single_copy(sites: Sites, heterozygous: Mask, signal: Signal, settings: Settings) -> Mask:
    """The sites on Y, and on X if there is one alone, outside the pseudoautosomal regions."""
    if not any(signal.kinds):
        return np.zeros(len(sites.pos), np.bool_)
    chrom = signal.chromosome_of(sites.probe)
    x, y = (signal.on(*kinds)[sites.probe] for kinds in ("XZ", "YW"))
    with_one, with_two = ("female", "male") if "Z" in signal.kinds else ("male", "female")
    if settings.sex == with_one or not x.any():
        return x | y
    if (settings.sex or signal.notes.get("sex")) == with_two:
        return y
    # Lists of heterozygous sites show it by the base, and lists of all sites by the site.
    spans = signal.end[signal.offsets[1:] - 1] - signal.start[signal.offsets[:-1]] + 1
    autosomal = sites.autosomal & sites.near
    on_x, elsewhere = (np.count_nonzero(heterozygous & on) for on in (x & sites.near, autosomal))
    expected = _USUAL_RATE * x.sum()
    if autosomal.any():
        by_base = spans[np.unique(chrom[x])].sum() / spans[signal.autosomal].sum()
        expected = elsewhere * max(by_base, x.sum() / autosomal.sum())
    return y if on_x > _TWO_X * expected else x | y


def _record(
    listed: Sites, kept: Mask, homozygous: Mask | None, genotyped: bool, signal: Signal, array: bool
) -> Alleles:
    sites, both_alt, counts = listed.at(kept), None, None
    if listed.normal is not None and homozygous is not None:
        both_alt = listed.at(homozygous & (listed.normal.share > 0.5))
        counts = np.bincount(listed.probe[homozygous], minlength=len(signal.values))
    foreign, evidence = contamination.estimate(sites, both_alt, genotyped) or (None, None)
    tumour, normal, folded = sites.tumour, sites.normal, shares.is_folded(sites.tumour)
    share = tumour.lesser if folded else tumour.share
    if normal is not None and not folded and tumour.depth is None and normal.depth is None:
        share = shares.corrected(share, normal.share)
    fitted, depth = share.clip(0, 1).astype(np.float32), _singles(tumour.depth)
    bias = shares.bias(normal or tumour)
    precision, stray, banded = _core.weigh_sites(fitted, depth, bias, genotyped)
    if homozygous is not None:
        stray = stray * genotypes.isolation(homozygous.cumsum()[kept])
    return Alleles(
        probe=sites.probe,
        pos=sites.pos,
        share=fitted,
        precision=precision,
        other=stray if genotyped else stray + banded * genotypes.linked(sites.pos),
        depth=depth,
        n_snps=_singles(sites.n_snps),
        normal_share=None if normal is None else _singles(normal.share),
        normal_depth=None if normal is None else _singles(normal.depth),
        homozygous=None if counts is None else counts.astype(np.uint32),
        alt_probe=None if both_alt is None else both_alt.probe,
        alt_pos=None if both_alt is None else both_alt.pos,
        folded=folded,
        genotyped=genotyped,
        bias=bias,
        platform="sequencing" if tumour.depth is not None else "array" if array else None,
        contamination=foreign,
        contamination_evidence=evidence,
    )


def _singles(values: Floats | None) -> Singles | None:
    return None if values is None else values.astype(np.float32)
