"""The process in which R runs: ``python -P worker.py FOLDER``. See `session.call_r`.

It imports nothing of rjacgh, and only the layer of rpy2 that versions 3.5 and 3.6 share.
"""

import importlib
import os
import pickle
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np


def to_r(r: Any, value: Any) -> Any:
    """A mapping becomes a named list, a list a list, and anything else a vector or an array."""
    if value is None:
        return r.NULL
    if isinstance(value, Mapping):
        return r.baseenv["list"](**{name: to_r(r, each) for name, each in value.items()})
    if isinstance(value, list):
        return r.baseenv["list"](*(to_r(r, each) for each in value))
    array = np.asarray(value)
    kind = {"b": r.BoolSexpVector, "U": r.StrSexpVector}.get(array.dtype.kind, r.FloatSexpVector)
    vector = kind(array.ravel(order="F").tolist())
    return r.baseenv["array"](vector, r.IntSexpVector(array.shape)) if array.ndim > 1 else vector


def from_r(r: Any, value: Any) -> Any:
    """The reverse of `to_r`. A vector of length one stays an array."""
    if r.baseenv["is.null"](value)[0]:
        return None
    if r.baseenv["is.list"](value)[0]:
        items, names = [from_r(r, each) for each in value], from_r(r, r.baseenv["names"](value))
        return items if names is None else dict(zip(names.tolist(), items, strict=True))
    vector = r.baseenv["as.vector"](value)
    array = np.array(list(vector) if r.baseenv["is.character"](vector)[0] else vector)
    shape = r.baseenv["dim"](value)
    return array if r.baseenv["is.null"](shape)[0] else array.reshape(list(shape), order="F")


def answer(folder: Path) -> tuple[str, Any]:
    """The outcome of the request in the folder, with its value or its message."""
    code, arguments = pickle.loads((folder / "request").read_bytes())
    try:
        if importlib.import_module("rpy2.situation").get_r_home() is None:
            return "no R", ""
        r = importlib.import_module("rpy2.rinterface")
        r.embedded.set_initoptions(("rpy2", "--quiet", "--no-save", "--no-restore"))
        r.initr()
    except Exception as error:  # rpy2 raises many kinds when it does not match R.
        return "no start", str(error)
    if not r.evalr('requireNamespace("RJaCGH", quietly = TRUE)')[0]:
        return "no package", ""
    # Only now, so that R has found the project's .Rprofile, and the libraries that it names.
    os.chdir(folder)
    try:
        function = r.evalr(code)
        return "done", from_r(r, function(**{n: to_r(r, v) for n, v in arguments.items()}))
    except r.embedded.RRuntimeError as error:
        return "failed", " ".join(str(error).split())


if __name__ == "__main__":
    scratch = Path(sys.argv[1])
    (scratch / "answer").write_bytes(pickle.dumps(answer(scratch)))
