"""The probes table: made from frames, arrays and lists, checked, and put in genome order."""

import logging
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import polars as pl

from rjacgh._util.arrays import Floats, Ints
from rjacgh._util.fork import require_threads
from rjacgh._util.frames import run_heads, take
from rjacgh.data import alleles, cells, columns, depths
from rjacgh.data.genome import chromosome_key, chromosome_order
from rjacgh.data.samples import find_columns
from rjacgh.data.sentinels import without_codes
from rjacgh.errors import InputError, listed

log = logging.getLogger(__name__)
Runs = tuple[Ints, list[str]]

MAX_PROBES = 100_000_000  #: per sample
MAX_SAMPLES = 1_000_000  #: per table
MAX_ROWS = 2_000_000_000  #: probes × samples per table
#: The log2 ratio that stands for a ratio of 0, as in CNVkit.
EMPTY_BIN = -20.0
#: Values below this stand for empty bins too, since normalisation moves them.
EMPTY_BELOW = -15
DEFAULT_SAMPLE = "sample"
NOT_RATIOS = (
    "Read counts and depths need something to be compared with: a reference of normals with "
    "reference= (--reference), one normal with normal= (--normal), or the GC content of a whole "
    "genome with tracks= (--track)."
)
#: Rows that rise for fewer steps than this at a time are in no order.
_LEAST_PASS = 10
_FLOAT = re.compile(r"\d\d?(\.\d+)?([eE]\+0\d)?")


def to_probes(
    data: Any,
    *,
    chrom: Any = None,
    pos: Any = None,
    start: Any = None,
    end: Any = None,
    weight: Any = None,
    sample: Any = None,
    covariates: Sequence[str] | Mapping[str, Any] = (),
    with_alleles: bool = True,
) -> pl.DataFrame:
    """Make the probes table from a frame, an array or a list of log2 ratios.

    The arguments are those of `rjacgh.fit`. A frame may be long or wide, and an array may be probes
    × samples; ``sample`` may also name a column, each row, or each column of an array.

    The table has ``sample chrom start end log2``, then any of ``probe patient weight gc``, of
    `depths.descriptions` and the covariates, then any `alleles.COLUMNS`, in input order. Values in
    a column named for counts are in ``count``, in place of ``log2``. NaN, +inf and codes like -999
    become null, and -inf `EMPTY_BIN`. Rows without a place are dropped, with a logged warning.
    """
    table = as_frame(data)
    is_frame = table is not None
    if table is None:
        table, sample = _values_frame(data, sample)
    if isinstance(covariates, Mapping):
        table = table.with_columns(_per_row(n, v, table) for n, v in covariates.items())
    if isinstance(chrom, int) or (
        isinstance(chrom, str) and not is_frame and chrom not in table.columns
    ):
        chrom = _repeated("chrom", str(chrom), table.height)
    name = None
    if isinstance(sample, str) and not _labels_rows(table, sample):
        name, sample = sample, None
    options = {"chrom": chrom, "pos": pos, "start": start, "end": end, "weight": weight}
    given = {}
    for role, value in (options | {"sample": sample}).items():
        if isinstance(value, str):
            given[role] = value
        elif value is not None:
            table, given[role] = table.with_columns(_per_row(role, value, table)), role
    kept = [covariates] if isinstance(covariates, str) else list(covariates)
    roles, values = find_columns(table, given, kept)
    probes = assemble(table, roles, values, kept, name or DEFAULT_SAMPLE, with_alleles=with_alleles)
    if depths.says_count(roles.get("log2", "")) and "count" not in probes:
        probes = pl.DataFrame([c.alias("count") if c.name == "log2" else c for c in probes])
    else:
        probes = without_codes(probes, "probes")
    return probes if name is None else pick_sample(probes, name)


def in_genome_order(probes: pl.DataFrame) -> tuple[pl.DataFrame, Runs]:
    """Sort one sample's probes by chromosome and start, with ties in input order.

    Also returns its `chromosome_runs`.
    """
    offsets, names = chromosome_runs(probes["chrom"])
    order = chromosome_order(names)
    starts = probes["start"].to_numpy()
    if names == order:
        backward = starts[1:] < starts[:-1]
        backward[offsets[1:-1] - 1] = False
        if not backward.any():
            return probes, (offsets, names)
    rank = {name: i for i, name in enumerate(order)}
    ranks = np.repeat(np.array([rank[name] for name in names], np.int32), np.diff(offsets))
    ordered = take(probes, np.lexsort((starts, ranks)))
    return ordered, (np.concatenate([[0], np.bincount(ranks).cumsum()]), order)


def as_frame(data: Any) -> pl.DataFrame | None:
    """A polars or pandas frame, or a mapping of columns, as a polars frame; otherwise None."""
    if isinstance(data, pl.LazyFrame):
        require_threads()
        return data.collect()
    if isinstance(data, pl.DataFrame):
        return data
    if hasattr(data, "reset_index") and any(n and columns.role(str(n)) for n in data.index.names):
        data = data.reset_index(
            drop=any(n in getattr(data, "columns", ()) for n in data.index.names)
        )
    if not (isinstance(data, Mapping) or (hasattr(data, "iloc") and data.ndim == 2)):
        return None
    found = [cells.as_series(str(name), values) for name, values in data.items()]
    if len({column.name for column in found}) < len(found):
        raise InputError(f"Column names repeat among {listed(c.name for c in found)}.")
    if len({len(column) for column in found}) > 1:
        lengths = ", ".join(f"'{column.name}' has {len(column):,}" for column in found)
        raise InputError(f"The columns differ in length: {lengths} values.")
    return pl.DataFrame(found)


def assemble(
    table: pl.DataFrame,
    roles: Mapping[str, str],
    values: Mapping[str, str],
    covariates: Sequence[str] = (),
    name: str = DEFAULT_SAMPLE,
    source: str = "probes",
    with_alleles: bool = True,
) -> pl.DataFrame:
    """Check and convert the columns that `find_columns` found, and stack those of a wide table."""
    height = table.height
    if height == 0:
        raise InputError("there are no probes: the table has no rows.")
    _check_size(height if "sample" not in roles else 0, len(values), height * max(len(values), 1))
    chrom = table[roles["chrom"]] if "chrom" in roles else _repeated("chrom", "1", height)
    chrom, spellings = _relabelled(chrom, _chromosome_name)
    place = [chrom.alias("chrom"), *_span(table, roles)]
    extras = [cells.text(table[roles[r]]).alias(r) for r in ("probe", "gene") if r in roles]
    used = {*roles.values(), *values.values(), *covariates}
    owners = (c for c in table if columns.plain(c.name) in columns.PATIENT and c.name not in used)
    extras += [cells.text(column).alias("patient") for column in owners][:1]
    numeric = {role: roles[role] for role in ("weight", "gc") if role in roles}
    numeric |= depths.descriptions(table, {*roles.values(), *values.values()})
    for covariate in covariates:
        if covariate in (*columns.LABEL_ROLES, "start", "end", "log2", *alleles.COLUMNS):
            raise InputError(f"'{covariate}' cannot be a covariate; copy it under another name.")
        if covariate not in numeric:
            numeric[covariate] = columns.find_column(table.columns, covariate)
    for role, column in numeric.items():
        is_flag = table[column].dtype == pl.Boolean
        extras.append(
            _finite(table[column].cast(pl.UInt8) if is_flag else table[column]).alias(role)
        )
    if "weight" in roles:
        _check_weights(table[roles["weight"]])
    if "sample" in roles:
        samples = [(_sample_names(table[roles["sample"]]), roles["log2"])]
    else:
        _check_one_pass(*place[:2])
        named = (values or {name: roles["log2"]}).items()
        samples = [(_repeated("sample", label, height), column) for label, column in named]
    stacked: list[pl.Series] = []
    of_each = alleles.of_samples(table, values) if with_alleles else [[]] * len(samples)
    for (label, column), own in zip(samples, of_each, strict=True):
        part = [label, *place, _finite(table[column], EMPTY_BIN).alias("log2"), *extras, *own]
        if stacked:
            for whole, piece in zip(stacked, part, strict=True):
                whole.append(piece)
        else:
            stacked = [piece.clone() for piece in part]
    probes = pl.DataFrame(stacked)
    if any(column.has_nulls() for column in place):
        placed = ~(cells.nulls(place[0]) | cells.nulls(place[1]))
        if not placed.any():
            raise InputError("no row has both a chromosome and a position.")
        dropped = height - placed.sum()
        log.warning("%s: dropped %d rows without a chromosome or position", source, dropped)
        probes = take(probes, np.flatnonzero(np.tile(placed, len(samples))))
    return _one_spelling(probes, spellings)


def log2_of(ratios: Floats) -> Floats:
    """The log2 of linear ratios, of which 0 is an empty bin."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(ratios == 0, EMPTY_BIN, np.log2(ratios))


def are_counts(values: Floats) -> bool:
    """Whether values cannot be logs: most are whole numbers over 3, or larger than any log."""
    large = values[values > 3]
    if 2 * len(large) <= len(values):
        return False
    return bool(np.median(large) > depths.MOST_LOG or (len(large) >= 10 and (large % 1 == 0).all()))


def distinct(column: pl.Series) -> list[str]:
    """The distinct labels of a column, in order of appearance; quick where they come in runs."""
    labels = []
    for chunk in column.get_chunks():  # Comparing across chunks would copy them.
        heads = run_heads(chunk)[1]
        labels += (heads.unique(maintain_order=True) if len(heads) > 1000 else heads).to_list()
    return [label for label in dict.fromkeys(labels) if label is not None]


def widths_of(table: pl.DataFrame) -> Ints:
    return np.asarray(table["end"].to_numpy() - table["start"].to_numpy() + 1)


def same_places(one: pl.DataFrame, other: pl.DataFrame) -> bool:
    """Whether two tables have the same chromosome, start and end in each row."""
    return all(one[name].equals(other[name]) for name in ("start", "end", "chrom"))


def by_sample(probes: pl.DataFrame) -> Iterator[tuple[str, pl.DataFrame]]:
    """Each sample's rows, in their order. Samples that come in one piece are not copied."""
    if len(samples := distinct(probes["sample"])) == 1:
        yield samples[0], probes
        return
    codes = probes["sample"].cast(pl.Enum(samples)).to_physical().to_numpy()
    if (codes[1:] < codes[:-1]).any():
        probes = take(probes, np.argsort(codes, kind="stable"))
    counts = np.bincount(codes)
    for name, end, count in zip(samples, counts.cumsum().tolist(), counts.tolist(), strict=True):
        yield name, probes.slice(end - count, count)


def pick_sample(probes: pl.DataFrame, name: str) -> pl.DataFrame:
    """Keep the sample called ``name``; a lone sample is given that name."""
    names = distinct(probes["sample"])
    if len(names) == 1:
        return probes.with_columns(_repeated("sample", name, probes.height))
    if name not in names:
        raise InputError(f"there is no sample '{name}' among {listed(names)}.")
    return take(probes, np.flatnonzero((probes["sample"] == name).to_numpy()))


def only_sample(probes: pl.DataFrame, advice: str = "") -> str:
    """The name of the sample, in a table that must hold just one."""
    names = distinct(probes["sample"])
    if len(names) > 1:
        raise InputError(
            f"The data hold {len(names):,} samples ({listed(names)}). Choose one with "
            f"sample={advice}."
        )
    return names[0]


def without_patient(probes: pl.DataFrame) -> tuple[pl.DataFrame, str | None]:
    """One sample's table less its column ``patient``, and the name that this has."""
    if "patient" not in probes or probes["patient"].dtype != pl.String:
        return probes, None
    names = dict.fromkeys(name.strip() for name in distinct(probes["patient"]))
    if len(found := [name for name in names if name.lower() not in cells.MISSING]) > 1:
        raise InputError(
            f"Sample {probes['sample'][0]!r} has rows of the patients {listed(found)}. Give each "
            "sample a name that no other patient's has."
        )
    return pl.DataFrame([c for c in probes if c.name != "patient"]), next(iter(found), None)


def _labels_rows(table: pl.DataFrame, name: str) -> bool:
    """Whether a column has each row's sample, rather than one sample's ratios or counts."""
    if name not in table.columns or table[name].dtype.is_float():
        return False
    is_long = any(columns.role(n) == "log2" or columns.is_value(n) for n in table.columns)
    is_noisy = 2 * len(run_heads(table[name])[1]) > table.height
    return is_long or not (table[name].dtype.is_integer() and is_noisy)


def _values_frame(data: Any, sample: Any) -> tuple[pl.DataFrame, Any]:
    """Values as a frame, and what is left of ``sample`` once it has named a matrix's columns."""
    if isinstance(data, str | bytes) or not hasattr(data, "__len__"):
        raise InputError(
            f"Expected a table or an array of log2 ratios, not {type(data).__name__}. "
            "To fit a file, read it with rjacgh.read(path)."
        )
    shape = getattr(data, "shape", None)
    if shape != ():
        _check_size(len(data), 1, len(data))
    if shape is None:
        data = np.array(data, dtype=object)
    if len(data.shape) != 2:
        return cells.as_series("log2", data).to_frame(), sample
    _check_size(data.shape[0], data.shape[1], data.size)
    names = [f"{DEFAULT_SAMPLE}{i + 1}" for i in range(data.shape[1])]
    if sample is not None and not isinstance(sample, str):
        names, sample = [str(name) for name in sample], None
        if not len(names) == len(set(names)) == data.shape[1]:
            raise InputError(f"'sample' needs a distinct name for each of {data.shape[1]} columns.")
    return pl.DataFrame(
        [cells.numbers(cells.as_series(name, data[:, i])) for i, name in enumerate(names)]
    ), sample


def _per_row(name: str, values: Any, table: pl.DataFrame) -> pl.Series:
    column = cells.as_series(name, values)
    if len(column) != table.height:
        raise InputError(
            f"'{name}' has {len(column):,} values, but there are {table.height:,} log2 ratios. "
            "The lengths must be equal."
        )
    return column


def _repeated(name: str, value: str, height: int) -> pl.Series:
    return pl.Series(name, [value]).new_from_index(0, height)


def chromosome_runs(column: pl.Series) -> Runs:
    """Where each run of equal values starts, then the length; and the value of each run."""
    changes, heads = run_heads(column)
    offsets = np.full(len(heads) + 1, len(column), np.int64)
    offsets[0], offsets[1:-1] = 0, changes.to_numpy().nonzero()[0] + 1
    return offsets, heads.to_list()


def _check_one_pass(chrom: pl.Series, start: pl.Series) -> None:
    """Refuse rows that go along the same positions again and again, as joined samples do."""
    position = start.to_numpy()
    turns = np.flatnonzero(position[1:] < position[:-1]) + 1
    stretches = len(turns) + 1
    if not len(turns) or _LEAST_PASS * stretches > len(position):
        return
    firsts, lasts = np.append(0, turns), np.append(turns, len(position)) - 1
    places = zip(chrom[firsts], position[firsts], position[lasts], strict=True)
    if 2 * len(set(places)) <= stretches:
        raise InputError(
            "the rows go along the same positions several times, and no column tells whose they "
            "are. Add a column 'sample', or 'chrom' if they are chromosomes. If they are replicate "
            "probes of one sample, sort the rows by position."
        )


def _check_size(probes: int, samples: int, rows: int) -> None:
    for count, limit, what in (
        (probes, MAX_PROBES, "probes in a sample"),
        (samples, MAX_SAMPLES, "samples"),
        (rows, MAX_ROWS, "values"),
    ):
        if count > limit:
            raise InputError(f"{count:,} {what} are past the limit of {limit:,}. Split the input.")


def _sample_names(column: pl.Series) -> pl.Series:
    names, found = _relabelled(column, lambda name: name.strip() or None)
    if names.has_nulls():
        cells.refuse(column, names.is_null(), "every row needs a sample name")
    most = names.unique_counts().to_numpy().max() if len(names) > MAX_PROBES else 0
    _check_size(most, len(found), len(names))
    return names.alias("sample")


@lru_cache(maxsize=4096)
def _chromosome_name(cell: str) -> str | None:
    """A missing cell makes pandas write chromosome 1 as 1.0; a spreadsheet may write 1E+00."""
    name = cell.strip()
    if name.lower() in cells.MISSING:
        return None
    is_float = _FLOAT.fullmatch(name) and not name.isdecimal() and float(name).is_integer()
    return str(int(float(name))) if is_float else name


def _relabelled(
    column: pl.Series, tidy: Callable[[str], str | None]
) -> tuple[pl.Series, list[str]]:
    """A column with few distinct values as text, each through ``tidy``; and those values."""
    column = cells.text(column)
    fixes = {label: tidy(label) for label in distinct(column)}
    if any(old != new for old, new in fixes.items()):
        require_threads()
        column = column.replace(fixes)
    return column, [label for label in fixes.values() if label is not None]


def _span(table: pl.DataFrame, roles: Mapping[str, str]) -> list[pl.Series]:
    """The columns ``start`` and ``end``."""

    def base_pairs(role: str) -> pl.Series:
        return cells.positions(table[roles[role]], columns.unit_of(roles[role]) or 1)

    if "start" in roles and "end" in roles:
        start, end = base_pairs("start"), base_pairs("end")
        if end.has_nulls():
            filled = np.where(cells.nulls(end), start.to_numpy(), end.to_numpy())
            end = pl.Series(filled, nan_to_null=True).cast(pl.Int64)
        if (end < start).any():
            if (end < start - 1).any():
                cells.refuse(table[roles["end"]], end < start - 1, "the end lies before the start")
            end = end.zip_with(end >= start, start)  # What an empty interval of BED becomes.
    elif role := next((role for role in ("pos", "start", "end") if role in roles), None):
        start = end = base_pairs(role)
    else:
        start = end = pl.Series(np.arange(1, table.height + 1, dtype=np.int64))
    return [start.alias("start"), end.alias("end")]


def _finite(column: pl.Series, minus_infinity: float = np.nan) -> pl.Series:
    values = cells.numbers(column)
    if np.isfinite(float(values.sum())):  # Then every value is, and nothing is copied.
        return values
    array = np.nan_to_num(values.to_numpy(), nan=np.nan, posinf=np.nan, neginf=minus_infinity)
    return pl.Series(column.name, array, nan_to_null=True)


def _check_weights(column: pl.Series) -> None:
    weights = cells.numbers(column)
    bad = (weights < 0) | (weights == np.inf)
    if bad.any():
        reason = "a weight is an inverse variance, neither negative nor infinite; 0 ignores a probe"
        cells.refuse(column, bad, reason)


def _one_spelling(probes: pl.DataFrame, spellings: list[str]) -> pl.DataFrame:
    """Give each chromosome of a sample the spelling that it has first."""
    keys = {name: chromosome_key(name) for name in spellings}
    if len(set(keys.values())) == len(keys):
        return probes
    samples, chroms = (probes[name].to_list() for name in ("sample", "chrom"))
    first: dict[tuple[str, str], str] = {}
    spelled = [first.setdefault((s, keys[c]), c) for s, c in zip(samples, chroms, strict=True)]
    return probes.with_columns(pl.Series("chrom", spelled))
