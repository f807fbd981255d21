"""The copies of X and Y in each sample of a reference, which then expects two and one."""

from typing import NamedTuple

import numpy as np

from rjacgh._util.arrays import Floats, Mask, Singles
from rjacgh.prepare import pseudoautosomal
from rjacgh.prepare.chromosomes import Genome
from rjacgh.references.learning import medians

#: One Y lies near -1, and the reads that are misplaced on a woman's Y far lower.
_LEAST_Y = -2.5
#: The sd of a sample's X about its copies, and of how well an assay covers X.
_X_SD, _ASSAY_SD = 0.25, 0.35
#: The log-likelihood lost by an X that fits no copies, and by one that Y contradicts.
_NO_FIT, _AGAINST_Y = 6.0, 4.0


class Sexes(NamedTuple):
    #: For each sample, whether it has one X, and whether it has a Y. None without such bins.
    one_x: Mask | None
    has_y: Mask | None


def even_out(values: Singles, genome: Genome) -> Sexes:
    """Raise each single X to two copies, and blank each absent Y, in log2 depths centred on 0."""
    table = genome.table
    sexual = np.flatnonzero(~genome.autosomal)
    if not len(sexual) or len(sexual) == table.height:
        return Sexes(None, None)
    on_y, own = genome.on_y[sexual], values[:, sexual]
    start, end = (table[name].to_numpy()[sexual] for name in ("start", "end"))
    nowhere = np.zeros_like(on_y)
    rows = pseudoautosomal.Rows(
        start, end, on_y, genome.labelled[sexual], nowhere, np.zeros(len(end))
    )
    specific = ~rows.in_regions(genome.build)[1] & ~np.isnan(own).all(axis=0)
    x, y = own[:, specific & ~on_y], own[:, specific & on_y]
    has_y = medians(y.T) > _LEAST_Y if y.size else None
    one_x = _one_x(x, has_y) if x.size else None
    if one_x is not None and one_x.any():
        levels = medians(own[one_x]) - (0 if one_x.all() else medians(own[~one_x]))
        empty = ~(medians(own[one_x]) > 2 * _LEAST_Y)
        rows = rows._replace(levels=levels.astype(float), empty=empty)
        regions = pseudoautosomal.find(rows, genome.build, -1.0, flat_male=False)
        own[one_x] -= np.where(regions.within, regions.shift, -1) * ~on_y
    if has_y is not None:
        own[np.ix_(~has_y, on_y)] = np.nan
    values[:, sexual] = own
    return Sexes(one_x, has_y)


def _one_x(x: Singles, has_y: Mask | None) -> Mask:
    """Samples are compared with each other exactly, and with the autosomes only roughly."""
    profile = medians(x)
    levels: Floats = np.nan_to_num(medians((x - profile).T)).astype(float)
    # For each level at which the assay may show two copies, the cost of two and of one.
    offsets = np.arange(-20, 21) / 20
    apart = levels + np.median(profile) - offsets[:, None] + np.array([0, 1])[:, None, None]
    costs = np.minimum((apart / _X_SD) ** 2 / 2, _NO_FIT)
    if has_y is not None:
        costs += _AGAINST_Y * np.array([has_y, ~has_y])[:, None]
    best = np.argmin(costs.min(axis=0).sum(axis=1) + (offsets / _ASSAY_SD) ** 2 / 2)
    return np.asarray(costs[1, best] < costs[0, best])


def set_aside(values: Singles, genome: Genome) -> Sexes:
    """Ratios are against unknown copies, so each sample's level of X is taken out, and all of Y."""
    if not genome.autosomal.any():
        return Sexes(None, None)
    if genome.on_x.any():
        values[:, genome.on_x] -= medians(values[:, genome.on_x].T)[:, None]
    values[:, genome.on_y] = np.nan
    return Sexes(None, None)
