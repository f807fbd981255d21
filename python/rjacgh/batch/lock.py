"""One run at a time in a folder. The system frees the lock however its holder dies."""

import errno
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from rjacgh.errors import InputError

# POSIX record locks work over NFS and do not pass to forked workers, but they belong to a whole
# process. This keeps its threads apart.
_held: dict[tuple[int, Path], object] = {}


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Hold the lock file ``path``, or refuse at once."""
    busy = InputError(
        f"{path.parent}: another run is writing to this folder. Wait for it, or choose another."
    )
    key, claim = (os.getpid(), path.resolve()), object()
    if _held.setdefault(key, claim) is not claim:
        raise busy
    try:
        with path.open("ab") as stream:
            try:
                _lock(stream.fileno())
            except OSError as error:
                if error.errno in (errno.EACCES, errno.EAGAIN):
                    raise busy from None
                raise OSError(error.errno, f"cannot lock it ({error.strerror})", path) from None
            yield
    finally:
        del _held[key]


def _lock(descriptor: int) -> None:
    if sys.platform == "win32":
        import msvcrt

        msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
    else:
        import fcntl

        fcntl.lockf(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
