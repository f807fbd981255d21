"""Copy number against a phenotype, and against matched expression."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rjacgh._util.frames import blanked
from rjacgh.cohort.matrix import keyed, region_values
from rjacgh.cohort.statistics import Tests, correlate
from rjacgh.cohort.traits import (
    as_traits,
    match_samples,
    read_expression,
    read_phenotype,
    warn_left_out,
)
from rjacgh.data import cells, columns
from rjacgh.errors import InputError, listed
from rjacgh.fitting.result import Fit

_DRAWS = 32
_MAX_TESTS = 20_000_000
_PLACE = ["name", "chrom", "start", "end"]


def associate(
    fits: Mapping[str, Fit],
    patients: Mapping[str, list[str]],
    phenotypes: Any,
    column: str | None,
    *,
    regions: pl.DataFrame,
    value: str,
    groups: bool,
    seed: int,
) -> pl.DataFrame:
    names, values = read_phenotype(phenotypes, column, [*fits, *patients])
    listed_names = set(names)
    owners = {name: patient for patient, samples in patients.items() for name in samples}
    keys = [name if name in listed_names else owners.get(name, name) for name in fits]
    values = values.gather(pl.Series(match_samples(keys, names, "phenotypes"), dtype=pl.UInt32))
    given = dict(zip(fits, cells.labels(values), strict=True))
    blank = [name for name, key in zip(fits, keys, strict=True) if key in listed_names]
    values = blanked(values, np.isin(list(fits), _repeats(patients, given, values.name)))
    labels, traits = as_traits(values, groups)
    warn_left_out(
        [name for name in blank if given[name] is None], f"samples with no {values.name!r}"
    )
    copies = region_values(fits, regions, value, _DRAWS)
    index = np.arange(regions.height, dtype=np.uint32)
    spread = (traits - np.nanmean(traits, axis=1, keepdims=True)) / np.nanstd(traits)
    found = correlate(Tests(copies, spread[None].astype(np.float32), index, index * 0), seed)
    effect = pl.Series("effect", _slopes(copies[:, 0], traits[found["row"].to_numpy()]))
    return regions.select(_PLACE).hstack(
        found.select(
            pl.Series("group", labels, pl.String).gather(found["row"]),
            "n_samples",
            effect.fill_nan(None),
            pl.exclude("row", "n_samples"),
        )
    )


def _repeats(patients: Mapping[str, list[str]], given: Mapping[str, Any], trait: str) -> list[str]:
    """Each patient's samples but for the first that has a value. They are not independent."""
    known = [[name for name in own if given[name] is not None] for own in patients.values()]
    differing = [name for own in known for name in own[1:] if given[name] != given[own[0]]]
    warn_left_out(differing, f"samples whose {trait!r} is not that of their patient's clearest one")
    return [name for own in known for name in own[1:]]


def cis(
    fits: Mapping[str, Fit], expression: Any, genes: Any, *, value: str, seed: int
) -> pl.DataFrame:
    genes = None if genes is None else keyed(genes)
    described, ranks = read_expression(
        expression, list(fits), [] if genes is None else genes["name"]
    )
    if genes is not None:
        named = described.select("name").with_row_index("outcome")
        places = named.join(genes, on="name", maintain_order="left_right")
        lost = named.join(places, on="outcome", how="anti")["name"]
        if places.is_empty():
            raise InputError(f"None of the expression's genes ({listed(lost, 3)}) is in genes.")
        warn_left_out(lost.to_list(), "rows of the expression that are not in genes")
    elif "chrom" in (roles := columns.find_roles(described.columns)):
        known = described.with_row_index("outcome")
        placed = cells.trimmed(described[roles["chrom"]]).is_not_null()
        warn_left_out(known.filter(~placed)["name"].to_list(), "genes without a position")
        places = keyed(described.filter(placed)).with_columns(
            known.filter(placed).select("name", "outcome").get_columns()
        )
    else:
        raise InputError(
            "The expression has no chrom, start and end. Give the genes' positions with genes= "
            "(--genes): a BED, GTF or refFlat file."
        )
    copies = region_values(fits, places, value, _DRAWS)
    index = np.arange(places.height, dtype=np.uint32)
    found = correlate(Tests(copies, ranks, index, places["outcome"].to_numpy()), seed)
    return places.select(_PLACE).rename({"name": "gene"}).hstack(found.drop("row"))


def trans(
    fits: Mapping[str, Fit], expression: Any, regions: pl.DataFrame, *, value: str, seed: int
) -> pl.DataFrame:
    described, ranks = read_expression(expression, list(fits))
    if regions.height * len(ranks) > _MAX_TESTS:
        raise InputError(
            f"{regions.height:,} regions × {len(ranks):,} genes are over {_MAX_TESTS:,} tests. "
            "Choose fewer regions, such as the recurrent ones."
        )
    region, outcome = np.indices((regions.height, len(ranks)), np.uint32).reshape(2, -1)
    copies = region_values(fits, regions, value, _DRAWS)
    found = correlate(Tests(copies, ranks, region, outcome), seed)
    pairs = regions.select(_PLACE)[region].with_columns(gene=described["name"].gather(outcome))
    return pairs.hstack(found.drop("row"))


def _slopes(copies: NDArray[np.float32], traits: NDArray[np.float64]) -> NDArray[np.float64]:
    """The regression of each row of copies on the same row of traits."""
    known = np.isfinite(copies) & np.isfinite(traits)
    x, y = np.where(known, traits, 0), np.where(known, copies, 0)
    with np.errstate(invalid="ignore", divide="ignore"):
        x = (x - x.sum(axis=1, keepdims=True) / known.sum(axis=1, keepdims=True)) * known
        return np.asarray((x * y).sum(axis=1) / (x * x).sum(axis=1))
