"""Opens the fits of release 0.1.0, by turning them into the members of a version 2 file.

Version 1 saved the table and the draws, and decided the rest on every load. This package holds the
rules by which it did. They are frozen: they must not follow the live ones, or call them.
"""

import json
from typing import Any, BinaryIO
from urllib.parse import quote

import numpy as np
from numpy.typing import NDArray

from rjacgh.store.container import ensure
from rjacgh.store.version1 import container
from rjacgh.store.version1.labels import interpretation_of
from rjacgh.store.version1.signal import signal_of

_DRAWS = (
    "run_offsets", "run_ends", "run_states", "state_offsets", "levels", "sds", "transition",
    "scalars", "outliers",
)  # fmt: skip
_BAND = ("window", "normal_reference", "single_state")
_ROBUST_PRIORS = ("level_gap", "noise_sd", "outlier_odds", "max_correlation", "redraws")
#: The options and priors that each model took and ignored, and that are now refused.
_IGNORED = {
    "robust": (*_BAND, "max_distance", "equal_variance", "max_variance"),
    "paper": (*_BAND, *_ROBUST_PRIORS),
    "cran": (*_ROBUST_PRIORS, "min_shift", "baseline", "relative"),
}


def recognises(stream: BinaryIO) -> bool:
    start = stream.read(len(container.MAGIC))
    stream.seek(0)
    return container.MAGIC.startswith(start)


def read_header(stream: BinaryIO) -> dict[str, Any]:
    header = container.read_header(stream)[0]
    return {"sample": header["sample"], "settings": _without_ignored(header["settings"])}


def unpack(stream: BinaryIO) -> dict[str, Any]:
    header, arrays = container.unpack(stream)
    (labels, columns), settings = _table(arrays), header["settings"]
    draws = {name: arrays[name] for name in _DRAWS}
    with np.errstate(all="ignore"):  # What damaged numbers give is refused by the checks.
        signal = signal_of(columns, labels["chrom"], settings)
        signal["notes"] = _notes(header)
        meaning, min_shift = interpretation_of(draws, signal, settings)
    draws |= header["draws"] | {"priors": []}
    if min_shift is not None:
        draws["thresholds"] = np.full(len(draws["state_offsets"]) - 1, min_shift)
    members: dict[str, Any] = {
        "fit.json": header | {"settings": _without_ignored(settings)},
        "table.json": labels,
    }
    members |= {f"table/{quote(name, safe='')}.npy": array for name, array in columns.items()}
    for part, fields in {"signal": signal, "draws": draws, "interpretation": meaning}.items():
        own = {name: value for name, value in fields.items() if isinstance(value, np.ndarray)}
        members |= {f"{part}/{name}.npy": array for name, array in own.items()}
        members["fit.json"][part] = {name: fields[name] for name in fields.keys() - own}
    return members


def _notes(header: dict[str, Any]) -> dict[str, Any]:
    """The one rival of an undetermined X was its own shift."""
    notes: dict[str, Any] = header.pop("notes")
    undetermined = notes.get("x_status") == "undetermined"
    return notes | {"x_rivals": [notes["x_shift"]]} if undetermined else notes


def _without_ignored(settings: dict[str, Any]) -> dict[str, Any]:
    ignored = _IGNORED[settings["model"]]
    priors = {name: value for name, value in settings["priors"].items() if name not in ignored}
    kept = {name: value for name, value in settings.items() if name not in ignored}
    return kept | {"priors": priors}


def _table(arrays: container.Arrays) -> tuple[dict[str, Any], dict[str, NDArray[Any]]]:
    """The labels and the array of each column. Text was kept as runs, and ``end`` as a width."""
    height, labels, columns = len(arrays["column:log2"]), dict[str, Any](), {}
    for key, array in arrays.items():
        kind, _, name = key.partition(":")
        if kind == "text":
            labels[name], runs = json.loads(array.tobytes()), arrays[f"runs:{name}"]
            ensure(runs.max() <= height == runs.sum(), "its columns differ in length")
            columns[name] = np.repeat(np.arange(len(runs), dtype=np.uint32), runs)
        elif kind == "width":
            labels[name], columns[name] = None, array + arrays["column:start"].astype(np.int64)
        elif kind == "column":
            labels[name], columns[name] = None, array
    return labels, columns
