"""Calls R through rpy2, in a process of its own.

The R package writes under the working directory, cannot be interrupted, and may abort. None of
that reaches the caller, or an R session that the caller has open.
"""

import os
import pickle
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from rjacgh.errors import MissingExtraError, RjacghError, require

_HERE = Path(__file__).parent
_MISSING = {
    "no R": "R was not found. Install it (https://cran.r-project.org), and put it on the PATH or "
    "set R_HOME.",
    "no start": "rpy2 could not start R ({}). rpy2 3.6 needs a recent R; with one before 4.5, run "
    "pip install 'rpy2==3.5.17'. Otherwise see what python -m rpy2.situation reports.",
    "no package": "R does not have the package RJaCGH. Download version 2.0.4 from CRAN's archive "
    "and run R CMD INSTALL on it; docs/from-r.md has the steps.",
}


class RError(RjacghError, RuntimeError):
    """R stopped with an error."""


def call_r(function: str, /, **arguments: Any) -> Any:
    """Call an R function, given as code that may use RJaCGH and the functions of ``bridge.R``.

    R works in a temporary folder, which is removed. Dicts are named lists, lists are lists, and
    tuples and arrays are vectors. Vectors come back as arrays.
    """
    require("rpy2", "r")
    code = f"{(_HERE / 'bridge.R').read_text(encoding='utf-8')}\n{function}"
    with tempfile.TemporaryDirectory(prefix="rjacgh-r-") as name:
        folder = Path(name).absolute()
        (folder / "request").write_bytes(pickle.dumps((code, arguments)))
        process = subprocess.run(
            [sys.executable, "-P", _HERE / "worker.py", folder],
            env=os.environ | {"TMPDIR": str(folder)},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            check=False,
        )
        if not (folder / "answer").exists():
            last = " ".join(process.stderr.decode(errors="replace").split())[-400:]
            raise RError(f"R ended with status {process.returncode}, without a result. {last}")
        outcome, value = pickle.loads((folder / "answer").read_bytes())
    if outcome in _MISSING:
        raise MissingExtraError(_MISSING[outcome].format(value))
    if outcome == "failed":
        raise RError(f"R stopped: {value}")
    return value
