"""Which samples a table holds: a column for each, or a column that labels its rows.

A column's name suggests its meaning, and its content has the last word.
"""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import lru_cache

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rjacgh._util.arrays import Floats, Ints
from rjacgh.data import alleles, cells, columns, depths
from rjacgh.errors import InputError, listed

#: Columns that describe a probe, and so are not samples of a wide table.
_ANNOTATION = re.compile(
    r"|unnamed\d+|column\d+|duplicated\d+|index|row|rowid|rownames|order|(gene|entrez)id"
    r"|(cyto)?band|arm|strand|width|length|size|bases|map|mappability"
    r"|blacklist|use|flags?|rmask|spread|intensityonly|pfb|.*(baf|ballelefreq|gtype)"
    r"|major|minor|subclonal|purity|ploidy|doubled|dilution|heterozygous"
)
#: Words for numbers that are never negative. A column so named is a sample if it has log ratios.
_UNSIGNED = re.compile(r"[vm]?af|s[de]|sem|std(err|dev)?|var(iance)?|err(or)?|mad|fdr|prob|qual")
#: Words for numbers that are not ratios, whatever they look like.
_NOT_RATIOS = re.compile(
    r"z?scores?|[pq]val(ue)?s?|padj|[tz]?stat(istic)?|residuals?|truth|calls?|state|status"
)
#: Words for ratios that were made from other ratios.
_SUMMARIES = re.compile(
    r"median|mean|avg|average|smooth(ed)?|seg(ment(ed|s)?)?|cbs|fitted|weighted|ci(low|upp)er"
)
_PLAIN = str.maketrans(",−", ".-")
_WORD = re.compile(r"(?:[A-Z]?[a-z]+|[A-Z]+(?![a-z]))\d*|\d+")
#: Columns that name whom a row is from, in a table with no column of samples.
_SUBJECT = re.compile(
    r"(patient|case|subject|individual|donor|specimen|cellline|cell|barcode|biopsy|tumou?r|array)"
    r"(id|name|barcode)?"
)
#: Columns that tell apart the repeated probes of one sample.
_REPLICATE = re.compile(r"spot|block|sub(array|grid)|grid|row|col(umn)?|strand|allele|probetype")
#: Content is judged on about this many rows.
_LOOKED_AT = 400
#: Repeats are judged on at least this share, since thousands of samples may have few positions.
_LEAST_SHARE = 0.02
_STACKED_ROWS = 2_000_000
#: 2⁶⁴ over the golden ratio, the factor of Fibonacci hashing.
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)


def find_columns(
    table: pl.DataFrame, given: Mapping[str, str], covariates: Sequence[str] = ()
) -> tuple[dict[str, str], dict[str, str]]:
    """The column for each role and, if the table is wide, for each sample."""
    roles = columns.find_roles(table.columns, given)
    kept = [columns.find_column(table.columns, name) for name in covariates]
    misnamed: list[str] = []
    if "log2" not in roles:
        stated = {*kept, *(roles[role] for role in given)}
        misnamed = [c.name for c in table if c.name not in stated and _is_misnamed(c)]
        roles = columns.find_roles((n for n in table.columns if n not in misnamed), given)
    if label := _row_label(table, roles, kept):
        roles = {role: name for role, name in roles.items() if name != label} | {"sample": label}
    if "sample" in roles and (second := _separating(table, roles, kept)):
        raise InputError(
            f"a sample of column '{roles['sample']}' has several values at each position, which "
            f"column '{second}' tells apart. Give each sample a name of its own in one column. If "
            f"they are replicate probes, remove '{second}'."
        )
    if "log2" in roles:
        return roles, {}
    described = depths.descriptions(table, misnamed)
    if "count" in described:
        return roles | {"log2": described["count"]}, {}
    taken = {*roles.values(), *kept, *described.values(), *alleles.columns_of(table)}
    values = _sample_columns(table, taken, misnamed)
    if not values and "sample" in roles and cells.is_numeric(table[roles["sample"]]):
        lone = roles.pop("sample")  # A wide table whose only sample is called "sample".
        return roles, {lone: lone}
    if value := _value_column(list(values.values()), is_long="sample" in roles):
        return roles | {"log2": value}, {}
    if not values and (alleles.find(table) or alleles.samples_in(table)):
        raise alleles.NoRatiosError(f"the table {alleles.NO_RATIOS}")
    if not values or "sample" in roles:
        raise InputError(
            f"cannot tell which column holds the log2 ratios, among {listed(table.columns)}"
            ". Name it 'log2', or give each sample a column of numbers."
        )
    return roles, values


def in_parts(samples: Mapping[str, str], height: int) -> list[dict[str, str]]:
    """A wide table's samples in groups that take little memory once they are stacked."""
    pairs, size = list(samples.items()), 1 + _STACKED_ROWS // max(height, 1)
    return [dict(pairs[first : first + size]) for first in range(0, len(pairs) or 1, size)]


def is_derived(name: str) -> bool:
    """Whether a column's name says that it was computed from the ratios, or is another quantity."""
    return _says(name, _NOT_RATIOS) or _says(name, _SUMMARIES)


def _says(name: str, pattern: re.Pattern[str]) -> bool:
    return any(map(pattern.fullmatch, _telling_words(name)))


@lru_cache(maxsize=4096)
def _telling_words(name: str) -> list[str]:
    """The last word but for "ratio" and the like, and long ones: in SD_3, SD tells nothing."""
    words = [word.lower() for word in _WORD.findall(name)]
    words = [word for word in words if word not in ("log2", "log", "logr", "r", "lrr", "ratio")]
    return [*words[-1:], "".join(words[-2:]), *(word for word in words if len(word) > 5)]


def _is_annotation(name: str) -> bool:
    return bool(columns.role(name) or _ANNOTATION.fullmatch(columns.plain(name)))


def _fractions(column: pl.Series) -> Floats:
    values: Floats = column.to_numpy()
    return values[values > np.floor(values)]


def _is_misnamed(column: pl.Series) -> bool:
    """Whether a column holds ratios, which one of its name cannot: a sample called GC or TO."""
    name = column.name
    if not (_is_annotation(name) or _says(name, _UNSIGNED)) or columns.unit_of(name):
        return False
    if not column.dtype.is_float() and column.dtype != pl.String:
        return False
    some = column.gather_every(1 + len(column) // _LOOKED_AT).drop_nulls()
    if some.dtype == pl.String:
        some = pl.Series([cell.strip().translate(_PLAIN) for cell in some], dtype=pl.String)
    values = _fractions(some.cast(pl.Float64, strict=False))
    if 2 * len(values) <= some.count() or np.median(abs(values)) > 10:
        return False
    if columns.role(name) == "gc":  # A share, which a linear ratio outgrows.
        return bool(((values < 0) | (values > 1)).any())
    return bool((values < 0).any())


def _sample_columns(
    table: pl.DataFrame, taken: Collection[str], misnamed: Collection[str]
) -> dict[str, str]:
    """Map each sample of a wide table to its column: a numeric one with no other meaning."""
    others = [
        name
        for name in table.columns
        if name in misnamed
        or not (name in taken or _says(name, _NOT_RATIOS) or _says(name, _UNSIGNED))
    ]
    marked = {name: sample for name in others if (sample := columns.sample_of(name))}
    found = list(marked) or [
        name
        for name in others
        if name in misnamed or (not _is_annotation(name) and cells.is_numeric(table[name]))
    ]
    found = [name for name in found if not _says(name, _SUMMARIES)] or found
    distinct = len({marked.get(name, name) for name in found}) == len(found)
    return {marked.get(name, name) if distinct else name: name for name in found}


def _value_column(names: list[str], is_long: bool) -> str | None:
    """The column that holds the values of all rows, if the others are not samples."""
    unnamed = [name for name in names if columns.is_value(name)]
    ratios = [name for name in unnamed if "ratio" in columns.plain(name)]
    # Nobody calls a sample "ratio", whereas Y and CN may be initials.
    if not ratios and not is_long and len(unnamed) < len(names):
        return None
    found = ratios or unnamed or names
    if len(found) > 1 and unnamed:
        raise InputError(
            f"cannot tell which of {listed(found)} holds the ratios. Name it with "
            "columns={'log2': ...} (--column log2=...), or remove the others."
        )
    return found[0] if len(found) == 1 else None


def _row_label(table: pl.DataFrame, roles: Mapping[str, str], kept: Iterable[str]) -> str | None:
    """The column that names each row's sample, where none is called so."""
    if "sample" in roles:
        return None
    if label := _separating(table, roles, kept):
        return label
    for name in table.columns if "chrom" in roles else ():
        is_named = columns.plain(name) == "id" or _SUBJECT.fullmatch(columns.plain(name))
        if is_named and name not in kept and _has_genomes(table[name], table[roles["chrom"]]):
            return name
    return None


def _is_flat(column: pl.Series) -> bool:
    return not (column.dtype.is_nested() or column.dtype in (pl.Object, pl.Binary))


def _is_label(column: pl.Series) -> bool:
    if column.dtype.is_float():
        return not _fractions(column).size
    return _is_flat(column) and column.dtype != pl.Null


def _has_genomes(label: pl.Series, chrom: pl.Series) -> bool:
    """Whether each label comes with most chromosomes, as a sample does and a probe does not."""
    if not _is_label(label) or (label.dtype.is_numeric() and columns.plain(label.name) != "id"):
        return False
    labels, least = _n_distinct(label), 1 if columns.plain(label.name) == "id" else 2
    if not least <= labels <= len(label) / 10:
        return False
    return 2 * _n_distinct(label, chrom) > labels * _n_distinct(chrom)


def _keys(*parts: pl.Series) -> Ints:
    """A number for each row, equal where all these columns are."""
    keys = np.zeros(len(parts[0]), np.int64)
    for part in parts:
        keys = keys * 1_000_003 + _hashes(part).view(np.int64)
    return keys


def _hashes(column: pl.Series) -> NDArray[np.uint64]:
    """Whole numbers are mixed here, in less time than polars takes to start."""
    if column.dtype != pl.Int64 or column.has_nulls():
        return column.hash().to_numpy()
    mixed = column.to_numpy().view(np.uint64) * _GOLDEN
    return np.asarray((mixed ^ mixed >> np.uint64(32)) * _GOLDEN)


def _n_distinct(*parts: pl.Series) -> int:
    keys = _keys(*parts)
    return len(np.unique(keys[np.append(True, keys[1:] != keys[:-1])]))


def _rises_once(position: pl.Series, groups: list[pl.Series]) -> bool:
    """Whether the positions turn back only at a new group: a quick test of most tables."""
    if not position.dtype.is_numeric() or not groups:
        return False
    values = position.to_numpy()
    firsts = np.flatnonzero(np.append(True, values[1:] <= values[:-1]))
    if 10 * len(firsts) > len(values):
        return False
    return len(set(zip(*(g[firsts].to_list() for g in groups), strict=True))) == len(firsts)


def _separating(table: pl.DataFrame, roles: Mapping[str, str], kept: Iterable[str]) -> str | None:
    """The column whose labels each have a value at the same positions, as samples do."""
    along = next((roles[role] for role in ("start", "pos") if role in roles), None)
    place = [roles[role] for role in ("sample", "chrom", "end") if role in roles]
    taken = {*kept, *(name for role, name in roles.items() if role != "probe")}
    names = [
        n for n in table.columns if n not in taken and not _REPLICATE.fullmatch(columns.plain(n))
    ]
    if not (names and along and table.height and all(_is_flat(table[n]) for n in (along, *place))):
        return None
    if _rises_once(table[along], [table[roles[r]] for r in ("sample", "chrom") if r in roles]):
        return None
    # The positions with the lowest hashes are a random choice, which keeps repeats together.
    hashes = _hashes(table[along])
    share = max(_LOOKED_AT / table.height, _LEAST_SHARE)
    rows = np.flatnonzero(hashes <= max(2.0**64 * share, hashes.min()))
    places = _keys(*(table[name][rows] for name in (along, *place)))
    n_places = len(np.unique(places))
    found = {}
    for column in map(table.get_column, names if n_places < len(rows) else ()):
        if not _is_label(column.head(_LOOKED_AT)):
            continue
        labels = _keys(column[rows])
        pairs, first = np.unique(places * 1_000_003 + labels, return_index=True)
        sizes = np.unique(labels[first], return_counts=True)[1]
        is_few = len(pairs) >= len(sizes) * max(2, n_places / 10)
        overlap = 2 * (len(pairs) - n_places) > len(pairs) - sizes.max()
        # Unlike a flag that happens to differ among replicates, labels leave no repeat or come
        # in blocks.
        in_blocks = np.count_nonzero(np.diff(labels)) < len(sizes)
        if is_few and overlap and (in_blocks or len(pairs) >= 0.9 * len(rows)):
            found[column.name] = (len(pairs), not column.dtype.is_numeric())
    return max(found, key=found.__getitem__, default=None)
