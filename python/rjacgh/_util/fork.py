"""A forked child inherits polars' thread pool without its threads, and would wait for them forever.

Code that may enter that pool calls `require_threads` first. `frames` says which code need not.
"""

import functools
import os
import sys
import threading

from rjacgh.errors import RjacghError

_IMPORTED_BY = os.getpid()
#: The trial takes a few milliseconds where the pool works.
_PATIENCE = 2.0


class ForkError(RjacghError, RuntimeError):
    """This cannot work in a forked process."""


def has_threads() -> bool:
    """Whether all of polars works in this process."""
    multiprocessing = sys.modules.get("multiprocessing")
    is_child = os.getpid() != _IMPORTED_BY or (multiprocessing and multiprocessing.parent_process())
    return not is_child or _answers(os.getpid())


def require_threads() -> None:
    """Fail where polars would hang."""
    if not has_threads():
        raise ForkError(
            "This process was forked from one that had used polars, which cannot work here. Start "
            "processes with multiprocessing.get_context('spawn'), or give your pool to "
            "rjacgh.fit_cohort as executor=."
        )


@functools.cache
def _answers(process: int) -> bool:
    import polars as pl

    def trial() -> None:
        pl.read_csv(b"a\n2\n1\n").sort("a").select(pl.col("a") + 1)

    thread = threading.Thread(target=trial, daemon=True)
    thread.start()
    thread.join(_PATIENCE)
    return not thread.is_alive()
