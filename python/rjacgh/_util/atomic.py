"""Files that are whole or absent, whenever the process dies, and that replace only our own.

Most formats have no room to say who wrote them. So a file's modification time gets, in its digits
below a millisecond, a checksum of the rest of that time and of its size. Editing it undoes that.
So do a copy without the time and a file system with coarser times: such a file is then spared.
"""

import filecmp
import os
import re
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from rjacgh.errors import InputError

_MILLISECOND = 10**6
#: Windows keeps times in steps of this many nanoseconds.
_TICK = 100


def has_stamp(path: Path) -> bool:
    """Whether a file is as `replacing` left it."""
    status = path.stat()
    return status.st_mtime_ns == _stamped(status)


@contextmanager
def replacing(
    path: str | os.PathLike[str], force: bool = False, is_own: Callable[[Path], bool] = has_stamp
) -> Iterator[Path]:
    """Yield a path to write to, which becomes ``path`` if the block ends without an error.

    Without ``force``, an existing file gives way only if it ``is_own``, is empty, or has the same
    bytes. Missing folders are made. A pipe or a device, such as /dev/stdout, is yielded as it is.
    """
    named = Path(path).expanduser()
    if named.exists() and not named.is_file():
        yield named
        return
    target = named.resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    partial = target.with_name(f".{os.urandom(8).hex()}.partial")
    try:
        partial.touch(exist_ok=False)
        if target.exists():  # A private file stays private.
            partial.chmod(target.stat().st_mode | 0o600)
        yield partial
        with partial.open("r+b") as stream:
            os.fsync(stream.fileno())
        if not force and not (target.exists() and filecmp.cmp(partial, target, shallow=False)):
            check_replaceable(named, is_own)
        # Fits and reports are known by their content. With no stamp, no table replaces them.
        if is_own is has_stamp:
            with suppress(OSError):
                os.utime(partial, ns=(_stamped(partial.stat()),) * 2)
        partial.replace(target)
    except Exception as error:
        if isinstance(error, OSError) and error.errno:
            if error.filename in (None, str(partial)):
                error.filename = str(named)
        elif found := re.search(r"\(os error (\d+)\)", str(error)):  # As polars reports it.
            raise OSError(int(found[1]), os.strerror(int(found[1])), str(named)) from error
        raise
    finally:
        partial.unlink(missing_ok=True)


def check_replaceable(path: Path, is_own: Callable[[Path], bool]) -> None:
    """Refuse to write over a file whose content would be lost."""
    if path.is_file() and path.stat().st_size and not is_own(path):
        raise InputError(
            f"{path} exists, and is not an earlier version of this output as rjacgh wrote it. "
            "Choose another name, or replace it with --force (force=True)."
        )


def refuse_folder(path: Path) -> None:
    if path.is_dir():
        raise InputError(f"{path} is a folder. Give the name of a file to write.")


def starts_like(path: Path, pattern: re.Pattern[bytes]) -> bool:
    """Whether a file's first bytes match, which is how some outputs are known for ours."""
    with path.open("rb") as stream:
        return bool(pattern.match(stream.read(1000)))


def _stamped(status: os.stat_result) -> int:
    milliseconds = status.st_mtime_ns // _MILLISECOND
    checksum = zlib.crc32(f"{milliseconds} {status.st_size}".encode())
    # Never 0, which is what a file system with coarse times gives every file.
    return milliseconds * _MILLISECOND + _TICK * (1 + checksum % (_MILLISECOND // _TICK - 1))
