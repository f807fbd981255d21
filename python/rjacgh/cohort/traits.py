"""Phenotypes and expression: read, matched with a cohort's samples, and turned into numbers."""

import os
import re
import warnings
from collections import Counter
from collections.abc import Iterable, Mapping
from difflib import SequenceMatcher
from itertools import combinations
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rjacgh.cohort.statistics import MIN_SAMPLES
from rjacgh.data import cells, columns
from rjacgh.data.columns import PLACE_ROLES
from rjacgh.data.probes import as_frame
from rjacgh.errors import InputError, RjacghWarning, listed
from rjacgh.readers import read_table


def _frame(source: Any, what: str) -> pl.DataFrame:
    """A file or a frame; the labels in a pandas index become the first column."""
    if isinstance(source, str | os.PathLike):
        return read_table(source)
    if hasattr(source, "reset_index") and (source.ndim == 1 or source.index.dtype.kind == "O"):
        source = source.reset_index(allow_duplicates=True)
    frame = as_frame(source)
    if frame is None or frame.width < 2:
        raise InputError(f"The {what} must be a file or a table, with names and values.")
    return frame


def _labels(column: pl.Series) -> list[str]:
    return cells.text(column).str.strip_chars().fill_null("").to_list()


def read_phenotype(
    source: Any, column: str | None, samples: list[str]
) -> tuple[list[str], pl.Series]:
    """The names of a phenotype's samples, and its values."""
    if isinstance(source, Mapping) and all(np.ndim(each) == 0 for each in source.values()):
        source = {"sample": list(source), column or "phenotype": list(source.values())}
    table = _frame(source, "phenotypes")
    known = set(samples)
    role = columns.find_roles(table.columns).get("sample", table.columns[0])
    flat = [name for name, kind in table.schema.items() if not kind.is_nested()]
    key = max([role, *flat], key=lambda name: len(known.intersection(_labels(table[name]))))
    others = [name for name in table.columns if name != key]
    if column is None and len(others) > 1:
        raise InputError(f"Name the phenotype with column= (--column): {listed(others, 50)}.")
    chosen = others[0] if column is None else columns.find_column(table.columns, column)
    return _labels(table[key]), table[chosen]


def as_traits(values: pl.Series, groups: bool) -> tuple[list[str | None], NDArray[np.float64]]:
    """Rows to correlate with: the number, the second of two groups, or each of several."""
    text = cells.labels(values)
    numeric = text.count() > 0 and cells.is_numeric(text)
    numbers = cells.numbers(text) if numeric else None
    order = pl.DataFrame({"text": text, "by": text if numbers is None else numbers})
    levels = order.drop_nulls().sort("by")["text"].unique(maintain_order=True)
    if len(levels) < 2:
        raise InputError(f"{values.name!r} has fewer than two distinct values in the cohort.")
    if numbers is not None and len(levels) > 2 and not groups:
        array = numbers.to_numpy()
        return [None], np.where(np.isfinite(array), array, np.nan)[None]
    spelled = levels.str.to_lowercase().is_duplicated()
    if spelled.any():
        raise InputError(
            f"{values.name!r} has groups that differ only in case: "
            f"{listed(levels.filter(spelled))}. Spell each group one way."
        )
    if len(levels) > max(text.count() // 2, 2):
        raise InputError(
            f"{values.name!r} puts {text.count()} samples in {len(levels)} groups "
            f"({listed(levels, 4)}), too many to compare."
        )
    for pair in filter(lambda pair: _nearly_match(*pair), combinations(levels, 2)):
        said = f"{values.name!r} has the groups {listed(pair)}. If they are one, spell them alike."
        warnings.warn(said, RjacghWarning, stacklevel=4)
    labels = levels.to_list()[1:] if len(levels) == 2 else levels.to_list()
    return labels, np.array([(text == label).cast(pl.Float64).to_numpy() for label in labels])


def _nearly_match(first: str, second: str) -> bool:
    """Whether labels differ only in punctuation, by a typing error, or as a word cut short."""
    a, b = (re.findall(r"[^\W_]+|[+<>]|[-−–](?!\w)", x.lower()) for x in (first, second))
    a, b = (["-" if word in "−–" else word for word in words] for words in (a, b))
    if "".join(a) == "".join(b):
        return True
    differing = [sorted(pair, key=len) for pair in zip(a, b, strict=False) if len(set(pair)) > 1]
    if len(a) != len(b) or len(differing) > 1:
        return False
    short, long = differing[0]
    if not (short + long).isalpha() or set(long) <= set("ivx"):  # Grades and stages.
        return False
    # A last letter or a prefix makes another word: LuminalA and LuminalB, treated and untreated.
    is_other = short[:-1] == long[:-1] or long[2:].endswith(short)
    return long.startswith(short) or (
        not is_other and SequenceMatcher(None, short, long).ratio() > 0.82
    )


def read_expression(
    source: Any, samples: list[str], wanted: Iterable[str] = ()
) -> tuple[pl.DataFrame, NDArray[np.float32]]:
    """The genes' ``name`` and any positions; and their ranks, as the traits of `Tests`.

    Of several columns of names, that with most of the ``wanted`` ones is taken, or the first.
    """
    table, known = _frame(source, "expression"), set(samples)
    first = _labels(table.to_series())
    if len(known.intersection(first)) > len(known.intersection(table.columns)):
        genes = [each for each in table.get_columns()[1:] if cells.is_numeric(each)]
        values = np.array([cells.numbers(gene).to_numpy() for gene in genes])
        described, names = pl.DataFrame({"name": [gene.name for gene in genes]}), first
    else:
        roles = columns.find_roles(name for name in table.columns if name.strip() not in known)
        places = [roles[role] for role in PLACE_ROLES if role in roles]
        rest = table.drop(places).get_columns()
        texts = [c for c in rest if c.dtype == pl.String and c.name not in known]
        texts = texts or [c for c in rest[:1] if c.name not in known]
        label = max(texts, key=lambda c: len(set(_labels(c)).intersection(wanted)), default=None)
        if label is None and not places:
            raise InputError("The expression needs a column with the genes' names.")
        name = pl.concat_str(places, separator=":") if label is None else cells.trimmed(label)
        described = table.select(*places, name=name)
        measured = [
            column
            for column in rest
            if column is not label and (column.name.strip() in known or cells.is_numeric(column))
        ]
        names = [column.name.strip() for column in measured]
        values = np.array([cells.numbers(column).to_numpy() for column in measured]).T
    where = match_samples(samples, names, "expression")
    matched = np.full((len(values), len(samples)), np.nan)
    matched[:, [i is not None for i in where]] = values[:, [i for i in where if i is not None]]
    blank = np.isnan(matched).all(axis=0) & (len(matched) > 0) & [i is not None for i in where]
    warn_left_out([samples[i] for i in np.flatnonzero(blank)], "samples with no expression values")
    flat = pl.DataFrame({"value": matched.ravel()}, nan_to_null=True)
    ranks = flat.select(pl.col("value").rank().over(pl.int_range(pl.len()) // len(samples)))
    return described, ranks["value"].to_numpy().astype(np.float32).reshape(-1, 1, len(samples))


def match_samples(samples: list[str], names: list[str], what: str) -> list[int | None]:
    """Where each sample is among the names. Those on only one side are reported."""
    known, where = set(samples), {name: i for i, name in enumerate(names)}
    if twice := [name for name, count in Counter(names).items() if count > 1 and name in known]:
        raise InputError(f"There is more than one entry for {listed(twice)} in the {what}.")
    missing, extra = [n for n in samples if n not in where], [n for n in where if n not in known]
    if len(samples) - len(missing) < MIN_SAMPLES:
        raise InputError(
            f"A test needs {MIN_SAMPLES} samples, but the cohort ({listed(samples, 4)}) and the "
            f"{what} ({listed(names, 4)}) share {len(samples) - len(missing)}."
        )
    warn_left_out(missing, f"samples of the cohort that are not in the {what}")
    warn_left_out(extra, f"samples of the {what} that are not in the cohort")
    return [where.get(name) for name in samples]


def warn_left_out(names: list[str], which: str) -> None:
    if names:
        text = f"Left out {which} ({len(names):,}): {listed(names, 50)}."
        warnings.warn(text, RjacghWarning, stacklevel=4)
