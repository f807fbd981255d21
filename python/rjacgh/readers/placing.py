"""Where the probes of a file lie: loci in one cell, position maps, units and unplaced contigs."""

import logging
import re
from collections.abc import Mapping
from dataclasses import replace

import polars as pl

from rjacgh.data import cells, columns
from rjacgh.data.columns import PLACE_ROLES
from rjacgh.data.genome import chromosome_key, human_shares
from rjacgh.data.probes import distinct
from rjacgh.errors import InputError, listed
from rjacgh.readers.table import Table

log = logging.getLogger(__name__)

_LOCUS = r"^\s*(?<chrom>[\w.]+):(?<start>\d[\d,]*)(?:(?:-|\.\.)(?<end>\d[\d,]*))?\s*$"
#: Keys of what is no chromosome: organelles, unplaced and alternate contigs, decoys and viruses.
_UNPLACED = re.compile(
    r"MT|MITO|PT|PLTD|UN|UN_.*|(.*_)?RANDOM\d*|.*_(ALT|FIX|DECOY|PATCH|HAP\d+|CTG\d.*)|HS3[78]D\d.*"
    r"|(GL|J[HT]|K[BEINQVZ]|M[LU])\d{6}([.V]\d)?|N[TW]_\d+(\.\d+)?|HLA-.*|EBV|NC_007605(\.\d)?"
    r"|PHIX.*|LAMBDA|CMV|HBV|HCV-\d|HIV-\d|KSHV|HTLV-\d|MCV|SV40|HPV-?\w+"
)
#: Keys of chromosomes in most species: 7, 2L, B3, LG12, XIV, X, and a pseudoautosomal part.
_CHROMOSOME = re.compile(
    r"[A-Z]{0,3}_?\d{1,3}[A-Z]{0,3}|[IVX]+|[A-Z]{1,2}|PAR.*|LG.*|(NC_|CM)\d{6}(\.\d+)?"
)


def split_loci(column: pl.Series) -> pl.DataFrame:
    """``chrom start end``, as text, from cells like ``chr1:100-200``; null for other cells."""
    return cells.text(column).str.extract_groups(_LOCUS).struct.unnest()


def with_loci(table: Table, given: Mapping[str, str]) -> Table:
    """If no column names the chromosome, take it and the positions from a column of loci."""
    if "chrom" in columns.find_roles(table.frame.columns, given):
        return table
    spaced = table.frame.gather_every(1 + table.frame.height // 200)
    for column in spaced.select(pl.col(pl.String)):
        if 4 * column.str.contains(r"^\s*(?i:chr\w+|\d\d?|[XY]):\d").sum() > len(column):
            loci = split_loci(table.frame[column.name])
            return _placed(table, loci)
    return table


def with_positions(table: Table, probe: str | None, positions: Table) -> Table:
    """Look up each probe's place in a map, by the column of names that matches most of them."""
    with positions.locating_errors():
        positions = with_loci(positions, {})
        roles = columns.find_roles(positions.frame.columns)
        if not columns.has_places(roles):
            raise InputError(
                "a position map needs the columns chrom and pos, or loci like chr1:100-160, but "
                f"has {listed(positions.frame.columns)}."
            )
    names = cells.text(table.frame[probe or table.frame.columns[0]]).str.strip_chars().alias("key")
    keys = [
        cells.text(column).str.strip_chars().alias("key")
        for i, column in enumerate(positions.frame)
        if i == 0 or columns.role(column.name) == "probe"
    ]
    key = max(keys, key=lambda each: each.is_in(names.head(10_000).implode()).sum())
    place = positions.frame.select(key, *(roles[role] for role in PLACE_ROLES if role in roles))
    joined = names.to_frame().join(
        place.unique("key", keep="first"), on="key", how="left", maintain_order="left"
    )
    if joined[roles["chrom"]].null_count() == joined.height:
        raise InputError(
            f"none of its probes, such as {listed(names.head(3))}, has a position in "
            f"{positions.source}. Give the map of the same platform."
        )
    return _placed(table, joined.drop("key"))


def _placed(table: Table, place: pl.DataFrame) -> Table:
    """The table with ``place`` instead of its own columns of chromosomes and positions."""
    old = [
        name
        for name in table.frame.columns
        if columns.role(name) in PLACE_ROLES or name in place.columns
    ]
    return replace(table, frame=table.frame.drop(old).hstack(place))


def in_base_pairs(
    table: Table, roles: Mapping[str, str], unit: str
) -> tuple[Table, dict[str, str]]:
    """Convert the positions from a unit that the user states; also returns their new columns."""
    if unit.lower() not in columns.UNITS:
        raise InputError(f"unit must be 'bp', 'kb' or 'Mb', not {unit!r}.")
    size = columns.UNITS[unit.lower()]
    names = {role: f"{role} (bp)" for role in PLACE_ROLES[1:] if role in roles}
    converted = (cells.positions(table.frame[roles[r]], size).alias(n) for r, n in names.items())
    return table.with_columns(*converted), dict(roles) | names


def look_like_kilobases(chrom: pl.Series, position: pl.Series) -> bool:
    """Whether the chromosomes end where the human ones do, if counted in kb."""
    if position.null_count() == len(position) or position.max() > cells.LEAST_BASE_PAIRS:  # type: ignore[operator]
        return False
    frame = pl.DataFrame({"chrom": chrom, "last": position}).drop_nulls()
    ends = dict(frame.group_by("chrom").agg(pl.max("last")).iter_rows())
    shares = [1000 * share for share in human_shares(ends)]
    return len(shares) >= 5 and sum(0.8 < share < 1.3 for share in shares) >= 0.75 * len(shares)


def settle_kilobases(table: Table) -> Table:
    """GLAD's ``PosBase`` is in bp in some of its data sets, and in kb in others."""
    position = table["posbase"]
    if not look_like_kilobases(cells.text(table["chromosome"]), cells.numbers(position)):
        return table
    return replace(table, frame=table.frame.rename({position.name: "Position (kb)"}))


def nuclear(probes: pl.DataFrame, source: str, is_plain: bool) -> pl.DataFrame:
    """Leave out what is not a chromosome of the nucleus, if there are such chromosomes.

    Any name but the usual ones is left out where those hold most rows, except in a plain table,
    whose names are the user's own. There, chromosome 0 is a real one if it has positions.
    """
    keys = {name: chromosome_key(name) for name in distinct(probes["chrom"])}
    unplaced = [name for name, key in keys.items() if _UNPLACED.fullmatch(key)]
    for name in (name for name, key in keys.items() if key == "0"):
        if not is_plain or probes["end"].filter(probes["chrom"] == name).n_unique() == 1:
            unplaced.append(name)
    odd = [name for name, key in keys.items() if not _CHROMOSOME.fullmatch(key)]
    if odd and not is_plain and 2 * probes["chrom"].is_in(odd).sum() < probes.height:
        unplaced = list(dict.fromkeys(unplaced + odd))
    if not unplaced or not keys.keys() - {*unplaced, *odd}:
        return probes
    kept = probes.filter(~pl.col("chrom").is_in(unplaced))
    dropped = probes.height - kept.height
    log.warning("%s: dropped %d values on %s", source, dropped, listed(unplaced, 5))
    return kept
