"""The ends that X and Y share. Both sexes have two copies of them, so sex does not shift them."""

from typing import NamedTuple

import numpy as np

from rjacgh._util.arrays import Floats, Ints, Mask
from rjacgh.data.genome import HUMAN_BUILDS

#: On X and on Y: the last base of the first region, and the first of the second. Only telomeres
#: lie beyond. "human" is what hg17 to hg38 have in common.
_EDGES = {
    "hg19": ((2_699_520, 154_931_044), (2_649_520, 59_034_050)),
    "hg38": ((2_781_479, 155_701_383), (2_781_479, 56_887_903)),
    "human": ((2_699_520, np.inf), (2_649_520, np.inf)),
    None: ((-np.inf, np.inf), (-np.inf, np.inf)),
}
#: The regions' level is put down to the reference within this distance: under half of the way from
#: four copies to three.
_NEAR = 0.2
#: Other edges than the expected ones must bring the values this much nearer their levels, in all.
_OTHER_BUILD = 0.5


class Rows(NamedTuple):
    """The rows of X and then of Y."""

    start: Ints
    end: Ints
    on_y: Mask
    #: Those that the input calls ``XY``.
    labelled: Mask
    #: Those of empty bins.
    empty: Mask
    #: The values less the autosomes' level; NaN where they are set aside.
    levels: Floats

    def in_regions(self, build: str | None) -> tuple[Mask, Mask]:
        """The rows that lie within a build's regions, and those that reach into them."""
        first, second = (np.where(self.on_y, y, x) for x, y in zip(*_EDGES[build], strict=True))
        within = (self.end <= first) | (self.start >= second) | self.labelled
        return within, (self.start <= first) | (self.end >= second) | self.labelled


class SharedEnds(NamedTuple):
    within: Mask
    #: The rows that say nothing: bins across an edge, and the empty copy on a masked Y.
    unreadable: Mask
    #: The level of X's copy if it is unaltered.
    shift: float


def find(rows: Rows, build: str | None, x_shift: float, flat_male: bool) -> SharedEnds:
    """The regions, given the shift of the rest of X. Without a build, those that fit the best.

    Their level is 0 against any real sample, but a flat reference expects the copies of X. If Y's
    copy is masked, all reads land on X, which is twice what a ``flat_male`` reference expects.
    If it is not, the reads are split, and the regions move with X.
    """
    measured = ~np.isnan(rows.levels)
    on_x = measured & ~rows.on_y
    x_level = np.median(rows.levels[on_x]) if on_x.any() else 0.0

    def option(edges: str | None) -> tuple[float, SharedEnds]:
        within, touching = rows.in_regions(edges)
        shift = 0.0
        if (own := rows.levels[within & on_x]).size:
            level, is_split = np.median(own), (within & rows.on_y & measured & ~rows.empty).any()
            if flat_male and abs(level - 1) < _NEAR:
                shift = 1.0
            elif is_split and abs(level - x_shift) < min(_NEAR, abs(level)):
                shift = x_shift
        misfit = np.abs(rows.levels - np.where(within, shift, x_level))[on_x].sum()
        across = touching & ~within & ~rows.on_y & (shift != x_shift)
        regions = SharedEnds(within, across | touching & rows.on_y & rows.empty, shift)
        return misfit + _OTHER_BUILD * (edges != build), regions

    unsure = build not in HUMAN_BUILDS and (x_shift or flat_male)
    options = dict.fromkeys([build, None, *HUMAN_BUILDS] if unsure else [build])
    return min(map(option, options), key=lambda each: each[0])[1]
