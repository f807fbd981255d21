"""Files that are whole or absent, whenever the process dies."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a path to write to, which becomes ``path`` if the block ends without an error.

    Missing folders are made. A pipe or a device, such as /dev/stdout, is yielded as it is.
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
        partial.replace(target)
    except OSError as error:
        if error.errno and error.filename in (None, str(partial)):
            error.filename = str(named)
        raise
    finally:
        partial.unlink(missing_ok=True)
