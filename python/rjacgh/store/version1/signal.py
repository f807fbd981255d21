"""Which values version 1 fitted, and which chromosomes it took for X and Y. Frozen."""

import re
import unicodedata
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rjacgh._util.arrays import Mask

_MISSING, _ZERO_WEIGHT, _UNCOVERED, _DUPLICATE, _ZERO_FOR_MISSING, _SPLIT_BIN, _ABSENT_Y = range(
    1, 8
)
_UNITS = ("", "I", "II", "III", "IV", "V", "VI", "VII", "VIII", "IX")
_ROMAN_PAST_FIVE = {"X" * (n // 10) + _UNITS[n % 10] for n in range(6, 40)} - {"X"}


def signal_of(
    columns: dict[str, NDArray[Any]], names: list[str], settings: dict[str, Any]
) -> dict[str, Any]:
    """The fields of the signal, given the table's columns and the chromosomes' names."""
    values = columns.get("adjusted", columns["log2"]).astype(np.float64)
    offsets = np.searchsorted(columns["chrom"], np.arange(len(names) + 1))
    reasons = np.zeros(len(values), np.uint8)

    def set_aside(reason: int, rows: Mask) -> None:
        reasons[rows & (reasons == 0)] = reason
        values[rows] = np.nan

    set_aside(_MISSING, np.isnan(columns["log2"]))
    set_aside(_ABSENT_Y, np.isnan(values))
    if (weights := columns.get("weight")) is not None:
        positive = weights[weights > 0]
        weights = np.nan_to_num(weights / (np.median(positive) if positive.size else 1), nan=1.0)
        set_aside(_ZERO_WEIGHT, ~(weights > 0))
    if (empty := values < -15).sum() > 0.4 * (reasons == 0).sum():
        set_aside(_UNCOVERED, empty)
    rows = _with_evidence(np.isnan(values), offsets)

    duplicate = _repeats(values) & _repeats(columns["start"]) & _repeats(columns["end"])
    duplicate[offsets[:-1]] = False
    set_aside(_DUPLICATE, duplicate)
    if (zero := values == 0).sum() >= 0.1 * len(values):
        others = np.unique(values[~zero & ~np.isnan(values)], return_counts=True)[1]
        if len(others) >= 20 and zero.sum() >= 10 * others.max():
            set_aside(_ZERO_FOR_MISSING, _in_short_runs(zero))
    if (repeat := _repeats(values)).mean() >= 0.4 and len(np.unique(values)) >= 50:
        set_aside(_SPLIT_BIN, _in_short_runs(repeat))

    counts = np.add.reduceat(rows, offsets[:-1], dtype=np.int64)
    kinds, present = _kinds(names, settings["build"]), np.flatnonzero(counts)
    return {
        "reasons": reasons,
        "rows": rows,
        "values": values[rows],
        "weights": None if weights is None else weights[rows],
        "offsets": np.append(0, counts[present].cumsum()).astype(np.uint32),
        "chroms": [names[i] for i in present],
        "kinds": [kinds[i] for i in present],
        "distance": settings["distance"],
    }


def _repeats(items: NDArray[Any]) -> Mask:
    return np.append(False, items[1:] == items[:-1])


def _in_short_runs(marked: Mask) -> Mask:
    lengths = np.diff(np.flatnonzero(~_repeats(marked)), append=len(marked))
    return marked & np.repeat(lengths <= 12, lengths)


def _with_evidence(missing: Mask, offsets: NDArray[np.intp]) -> Mask:
    edges = np.union1d(offsets, np.flatnonzero(~_repeats(missing)))
    lengths, at_border = np.diff(edges), np.isin(edges, offsets)
    void = missing[edges[:-1]] & ((lengths > 50) | at_border[:-1] & at_border[1:])
    return np.repeat(~void, lengths)


def _kinds(names: list[str], build: str | None) -> list[str]:
    keys = [_key(name) for name in names]
    meaning = {"Y": "Y"} if _ROMAN_PAST_FIVE.intersection(keys) else {"X": "X", "Y": "Y"}
    beyond = any(key.isdecimal() and not (key.isascii() and int(key) <= 24) for key in keys)
    if build is not None or ("23" in keys and "X" not in keys and not beyond):
        meaning |= {"23": "X", "24": "Y"}
    return [meaning.get(key, "") for key in keys]


def _key(name: str) -> str:
    plain = unicodedata.normalize("NFKC", name).strip().upper()
    key = re.sub(r"^CHR(?:OM(?:OSOME)?)?[ _-]?(?=.)", "", plain)
    if number := re.fullmatch(r"0*([0-9]+)(?:\.0*)?", key):
        return number[1]
    if accession := re.fullmatch(r"NC_0000(2[34])(?:\.[0-9]+)?", key):
        return "X" if accession[1] == "23" else "Y"
    return key
