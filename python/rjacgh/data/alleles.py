"""The allele columns of a table: their usual names, and what they become in the probes table."""

import re
from collections.abc import Collection, Mapping

import polars as pl

from rjacgh.data import cells, columns
from rjacgh.errors import InputError

#: What a probes table may hold. Counts come in pairs, and need not be whole numbers.
#: ``on_array`` is there, as 1, only if the names say that the frequencies are an array's.
COLUMNS = ("baf", "ref", "alt", "normal_baf", "normal_ref", "normal_alt", "n_snps", "on_array")
NO_RATIOS = (
    "holds alleles, but no ratios. Give it as alleles= (--alleles) beside the sample's ratios. Or "
    "read it with a normal's counts, as normal= (--normal), to take ratios from the depths."
)

#: The names for each role, best first, as `columns.plain` gives them.
_NAMES = {
    "baf": "baf ballelefreq ballelefrequency mbaf",
    "tumour_baf": "tumourbaf tumorbaf",
    "depth": "goodreads tumourdepth tumordepth depth",
    "ref": "ref refcount refcounts refreads tumourref tumorref majorreads",
    "alt": "alt altcount altcounts altreads tumouralt tumoralt minorreads",
    "normal_baf": "normalbaf germlinebaf",
    "normal_depth": "normaldepth",
    "normal_ref": "normalref normalrefcount normalrefreads",
    "normal_alt": "normalalt normalaltcount normalaltreads",
    "n_snps": "nsnps snps",
    "on_array": "onarray",
}
_RANKED = {n: (i, role) for role, names in _NAMES.items() for i, n in enumerate(names.split())}
_SEPARATOR = re.compile(r"[ ._:(-]")
#: Arrays give frequencies a little outside 0 to 1, but not past this.
MAX_FREQUENCY = 1.25


class NoRatiosError(InputError):
    """A table lists alleles alone."""


def of_samples(table: pl.DataFrame, samples: Collection[str] = ()) -> list[list[pl.Series]]:
    """The `COLUMNS` of each sample of a wide table, or else of the table as a whole."""
    named = _by_sample(table, samples)
    if not named and len(samples) < 2:
        return [_converted(table, find(table))]
    own = {name: {c.name: c for c in _converted(table, roles)} for name, roles in named.items()}
    kinds = [kind for kind in COLUMNS if any(kind in each for each in own.values())]
    nothing = pl.Series([], dtype=pl.Float64).clear(table.height if kinds else 0)
    return [[own.get(s, {}).get(kind, nothing).alias(kind) for kind in kinds] for s in samples]


def find(table: pl.DataFrame) -> dict[str, str]:
    """The column for each role that is used, among those whose names name no sample."""
    return _used(table, {name: name for name in table.columns})


def columns_of(table: pl.DataFrame) -> list[str]:
    """The columns that belong to the alleles, used or not, and so are not samples."""
    return [name for name in table.columns if columns.plain(name) in _RANKED] * bool(find(table))


def samples_in(table: pl.DataFrame) -> list[str]:
    """The samples that have columns named like ``T1.baf``, in a table without ratios."""
    cuts = ((name, cut) for name in table.columns for cut in _SEPARATOR.finditer(name))
    first: dict[str, str] = {}
    for name, cut in cuts:
        if columns.plain(name[cut.end() :]) in _RANKED and columns.plain(name) not in _RANKED:
            first.setdefault(name, name[: cut.start()])
    return list(_by_sample(table, set(first.values())))


def _by_sample(table: pl.DataFrame, samples: Collection[str]) -> dict[str, dict[str, str]]:
    """As `find`, from names like ``T1.baf`` or ``BAF (T1)``."""
    named: dict[str, dict[str, str]] = {}
    for name in table.columns if samples else ():
        for cut in _SEPARATOR.finditer(name):
            left, right = name[: cut.start()], name[cut.end() :]
            for sample, rest in ((left, right), (right.removesuffix(")"), left)):
                if sample in samples and columns.plain(rest) in _RANKED:
                    named.setdefault(sample, {}).setdefault(rest, name)
    return {sample: used for sample, own in named.items() if (used := _used(table, own))}


def _used(table: pl.DataFrame, named: Mapping[str, str]) -> dict[str, str]:
    """``ref`` and ``alt`` are often bases, and a lone ``depth`` says nothing of alleles."""
    found: dict[str, str] = {}
    known = {key: name for label, name in named.items() if (key := columns.plain(label)) in _RANKED}
    if "depth" in known and "end" in columns.find_roles(table.columns):
        del known["depth"]  # That of a bin, not of its SNPs.
    for key in sorted(known, key=_RANKED.__getitem__):
        if _RANKED[key][1] not in found and cells.is_numeric(table[known[key]]):
            found[_RANKED[key][1]] = known[key]
    normal = _measured(found, "normal_")
    # Beside `tumour_baf`, `baf` has the heterozygous sites alone. A normal tells them better.
    if "tumour_baf" in found and (normal or "baf" not in found):
        found["baf"] = found["tumour_baf"]
    own = _measured(found, "")
    return own and own | normal | {r: found[r] for r in ("n_snps", "on_array") if r in found}


def _measured(found: Mapping[str, str], whose: str) -> dict[str, str]:
    for choice in (("ref", "alt"), ("baf", "depth"), ("baf",)):
        if all(whose + role in found for role in choice):
            return {whose + role: found[whose + role] for role in choice}
    return {}


def _converted(table: pl.DataFrame, roles: Mapping[str, str]) -> list[pl.Series]:
    """Checked columns with the names of `COLUMNS`. A frequency with its depth becomes counts."""
    found = {
        role: (frequencies if role.endswith("baf") else counts)(table[name])
        for role, name in roles.items()
    }
    for whose in ("", "normal_"):
        if (depth := found.pop(whose + "depth", None)) is not None:
            found[whose + "alt"] = found.pop(whose + "baf") * depth
            found[whose + "ref"] = depth - found[whose + "alt"]
    if "baf" in found and ("ballelefreq" in columns.plain(roles["baf"]) or "ProbeSetName" in table):
        found["on_array"] = pl.Series([1.0]).new_from_index(0, table.height)  # Their makers' words.
    return [found[name].alias(name) for name in COLUMNS if name in found]


def frequencies(column: pl.Series) -> pl.Series:
    values = cells.numbers(column)
    high = values.to_numpy() > MAX_FREQUENCY
    if 10 * high.sum() > values.count():
        advice = "an allele frequency lies from 0 to 1; convert it, or pass alleles=False"
        cells.refuse(column, pl.Series(high), f"{advice} (--no-alleles)")
    return values


def counts(column: pl.Series) -> pl.Series:
    values = cells.numbers(column)
    if (negative := values.to_numpy() < 0).any():
        cells.refuse(column, pl.Series(negative), "a count cannot be negative; write NA if missing")
    cells.check_ungrouped(values)
    return values


def without_alleles(probes: pl.DataFrame) -> pl.DataFrame:
    """The probes table with no allele columns."""
    return pl.DataFrame([column for column in probes if column.name not in COLUMNS])


def has_alleles(probes: pl.DataFrame) -> bool:
    return "baf" in probes or "alt" in probes
