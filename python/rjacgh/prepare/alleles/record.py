"""`Alleles`: one sample's SNPs as the model sees them."""

from dataclasses import dataclass, fields

import numpy as np

from rjacgh._util.arrays import Indices, Ints, Record, Singles, stored

#: This share of another person moves alleles as far as a gain in a tenth of the cells does.
_HARMFUL = 0.05


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Alleles(Record):
    """The *sites* that are evidence, at least one, in genome order. No array has NaN."""

    #: The probe of the `Signal` that holds each site, or is nearest to it. It never decreases.
    probe: Indices = stored(np.uint32, "site")
    pos: Ints = stored(np.int64, "site")
    #: The share of the alt or B allele, from 0 to 1; if ``folded``, that of the lesser one.
    #: Frequencies are corrected by the normal's, as far as the two have their errors in common.
    share: Singles = stored(np.float32, "site")
    #: The number of independent reads that each share is worth, given the fitted dispersion.
    precision: Singles = stored(np.float32, "site")
    #: Its likelihood as a stray or homozygous site, times the prior odds of that. A heterozygous
    #: site's likelihood is at most 1.
    other: Singles = stored(np.float32, "site")
    #: The reads behind each share, which need not be whole. None for frequencies alone.
    depth: Singles | None = stored(np.float32, "site", optional=True)
    #: For bins that sum up several SNPs, their number. ``depth`` is then that of all together.
    n_snps: Singles | None = stored(np.float32, "site", optional=True)
    normal_share: Singles | None = stored(np.float32, "site", optional=True)
    normal_depth: Singles | None = stored(np.float32, "site", optional=True)
    #: The number of sites at each probe that are homozygous in the normal. Where there are many
    #: and no heterozygous ones, the germline has a run of homozygosity.
    homozygous: Indices | None = stored(np.uint32, "probe", optional=True)
    #: Those of them with two alt or B alleles. No other sample of the person is heterozygous there.
    alt_probe: Indices | None = stored(np.uint32, optional=True)
    alt_pos: Ints | None = stored(np.int64, optional=True)
    folded: bool
    #: Whether the sites are known to be heterozygous. If not, homozygous ones are mixed in.
    genotyped: bool
    #: The odds of the alt or B allele at a balanced site. It has not been taken out of ``share``.
    bias: float
    #: "array" or "sequencing", if that is known.
    platform: str | None
    #: The share of the DNA that is another person's. None if the sites cannot tell.
    contamination: float | None = None
    contamination_evidence: str | None = None

    @property
    def contaminated(self) -> bool:
        """Whether there is so much of another person that no fit of the alleles can be trusted."""
        return (self.contamination or 0) >= _HARMFUL


def are_equal(one: Alleles | None, other: Alleles | None) -> bool:
    if one is None or other is None:
        return one is other
    return all(np.array_equal(getattr(one, f.name), getattr(other, f.name)) for f in fields(one))
