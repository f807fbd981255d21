"""From a path to tables: compression, limits, and the containers (text, xlsx, Parquet, R)."""

import bz2
import gzip
import io
import lzma
import os
import re
import zipfile
import zlib
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import polars as pl

from rjacgh._util.fork import require_threads
from rjacgh.data.probes import MAX_ROWS
from rjacgh.errors import InputError, RjacghError, listed, require
from rjacgh.readers import rfiles, text
from rjacgh.readers.table import Table

Source = str | os.PathLike[str]

MAX_BYTES = 32 * 2**30  #: of a file, after decompression
#: Past its first `_FREE_BYTES`, a file may expand at most this many times. Tables expand 3 to 20.
MAX_EXPANSION = 100
_FREE_BYTES = 128 * 2**20
_CHUNK = 2**18
_OPENERS = {b"\x1f\x8b": gzip.open, b"BZh": bz2.open, b"\xfd7zXZ\x00": lzma.open}
_VCF = re.compile(rb"(\xef\xbb\xbf)?\s*(##fileformat=VCF|#CHROM\tPOS\tID\t.*\tFORMAT\t)")
_WORKBOOK = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def open_tables(
    path: Source,
    *,
    table: str | None = None,
    labels: Collection[str | int] = (),
    header: bool = False,
    encoding: str | None = None,
    vcf: bool = False,
) -> list[Table]:
    """Every table of a file, or the sheet or R object called ``table``.

    The columns in ``labels``, by name or index, stay text. ``header`` takes a header for granted,
    even if it holds numbers. With ``vcf``, such a file is left as text for its own reader.
    """
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"Expected the path of a file, not {type(path).__name__}.")
    require_threads()
    file = Path(path).name.encode(errors="surrogateescape").decode(errors="backslashreplace")
    file = re.sub(r"(?i)\.(gz|bgz|bz2|xz)$", "", file)
    blank = Table(pl.DataFrame(), file, os.fspath(path))
    with blank.locating_errors():
        data = _load(Path(path).expanduser())
        if data.startswith(_WORKBOOK):
            found = [
                text.parse(sheet, replace(blank, name=name), labels, header)
                for name, sheet in _sheets(data).items()
            ]
        elif data.startswith(rfiles.MAGIC):
            with _damaged("R file"):
                found = [replace(blank, name=n, frame=f) for n, f in rfiles.frames(data).items()]
        elif data.startswith(b"PAR1"):
            found = [replace(blank, frame=_parquet(data))]
        elif _VCF.match(data := _recoded(data, encoding)) and vcf:
            found = [replace(blank, vcf=data)]
        else:
            found = [text.parse(data, blank, labels, header)]
        names = [each.name for each in found]
        if table is not None and table not in names:
            raise InputError(f"there is no sheet or R object '{table}' among {listed(names)}.")
        if not found:
            raise InputError("there is no table in it.")
    if len(found) > 1:
        found = [replace(each, source=f"{each.source} ({each.name})") for each in found]
    return [each for each in found if table in (None, each.name)]


def largest(tables: list[Table]) -> Table:
    """The table with the most cells; other sheets of a workbook are usually notes."""
    return max(tables, key=lambda table: table.frame.height * table.frame.width)


def _load(path: Path) -> bytes:
    try:
        _check_size(path.stat().st_size, MAX_BYTES)
        packed = path.read_bytes()
    except (OSError, ValueError) as error:
        if isinstance(error, InputError):
            raise
        raise InputError(f"cannot be read: {getattr(error, 'strerror', error)}.") from None
    opener = next((how for magic, how in _OPENERS.items() if packed.startswith(magic)), None)
    if opener is None:
        return packed
    source, unpacked = io.BytesIO(packed), io.BytesIO()
    try:
        with opener(source) as stream:  # type: ignore[operator]
            while chunk := stream.read(_CHUNK):
                unpacked.write(chunk)
                _check_size(unpacked.tell(), source.tell())
    except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
        raise InputError(f"is cut short or damaged ({error}). Copy it again.") from None
    return unpacked.getvalue()


def _check_size(size: int, packed: int) -> None:
    if size > MAX_BYTES:
        raise InputError(f"holds more than the limit of {MAX_BYTES >> 30} GiB. Split it.")
    if size > _FREE_BYTES + MAX_EXPANSION * packed:
        raise InputError(
            f"expands past the limit of {MAX_EXPANSION} times its size. If it really is a table, "
            "decompress it first."
        )


def _recoded(data: bytes, encoding: str | None) -> bytes:
    try:
        return data if encoding is None else data.decode(encoding).encode()
    except (UnicodeError, LookupError) as error:
        raise InputError(f"cannot be read with encoding={encoding!r}: {error}.") from None


@contextmanager
def _damaged(kind: str) -> Iterator[None]:
    """Parsers of binary files fail with errors of any type, Rust's panics among them."""
    try:
        yield
    except (RjacghError, KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:
        cause = str(error).partition("\n")[0][:200] or type(error).__name__
        raise InputError(f"is not a readable {kind} ({cause}). Save it again.") from None


def _sheets(data: bytes) -> dict[str, bytes]:
    """Each sheet that has cells, as tab-separated text, so that one reader finds its header."""
    excel = require("fastexcel", "excel")
    with _damaged("Excel workbook"):
        if data.startswith(_WORKBOOK[0]):
            members = zipfile.ZipFile(io.BytesIO(data)).infolist()
            _check_size(sum(member.file_size for member in members), len(data))
        book = excel.read_excel(data)
        sheets = {
            name: pl.DataFrame(book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string"))
            for name in book.sheet_names
        }
    return {
        name: sheet.write_csv(separator="\t", include_header=False).encode()
        for name, sheet in sheets.items()
        if sheet.height > 1
    }


def _parquet(data: bytes) -> pl.DataFrame:
    with _damaged("Parquet file"):
        scan = pl.scan_parquet(io.BytesIO(data))
        cells = scan.select(pl.len()).collect().item() * len(scan.collect_schema())
        if cells > MAX_ROWS:
            raise InputError(f"{cells:,} cells are past the limit of {MAX_ROWS:,}. Split it.")
        return scan.collect()
