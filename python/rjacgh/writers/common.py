"""What all formats need of a fit: safe names, and intervals that do not overlap."""

import logging
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol, TypeVar

import polars as pl

from rjacgh.data.genome import matching_keys
from rjacgh.data.probes import distinct
from rjacgh.errors import InputError
from rjacgh.settings import Settings
from rjacgh.writers.output import save

log = logging.getLogger(__name__)

#: Characters that end a cell or a line, or open a quotation, in one reader or another.
NOT_IN_CELL = r'[\x00-\x1f\x7f\x85\u2028\u2029"]'
#: Anything but letters, digits and ``._-``.
NOT_IN_WORD = r"[^\w.-]"


class Answers(Protocol):
    """What the formats ask of a fit."""

    @property
    def sample(self) -> str: ...
    @property
    def table(self) -> pl.DataFrame: ...
    @property
    def settings(self) -> Settings: ...
    @property
    def flags(self) -> list[str]: ...
    def probes(self) -> pl.DataFrame: ...
    def segments(self) -> pl.DataFrame: ...
    def breakpoints(self) -> pl.DataFrame: ...


_Fit = TypeVar("_Fit", bound=Answers)


@dataclass(frozen=True)
class Export:
    """Where to write, and the options of `write`."""

    path: Path
    table: str
    build: str | None
    study: str
    force: bool

    def save(self, chunks: Iterable[bytes], path: Path | None = None) -> Path:
        """Write the file, or a further one."""
        save(path or self.path, chunks, self.force)
        return path or self.path

    def beside(self, part: str, suffix: str | None = None) -> Path:
        """The path of a further file: ``calls.bed`` gives ``calls.PART.bed``."""
        stem, own = split_suffix(self.path)
        return self.path.with_name(f"{stem}.{part}{own if suffix is None else suffix}")


def of_one_build(fits: Iterable[_Fit], build: str | None = None) -> Iterator[_Fit]:
    """The fits, up to one whose positions are of another build than those before, or ``build``."""
    for fit in fits:
        if (own := fit.settings.build) and own != (build := build or own):
            raise InputError(
                f"Sample {fit.sample!r} is on {own}, and positions on {build} cannot be mixed with "
                "its own. Lift them to one build, or take each build's samples apart."
            )
        yield fit


def split_suffix(path: Path) -> tuple[str, str]:
    """A file's name as stem and suffix, where ``.vcf.gz`` is one suffix."""
    suffix = "".join(path.suffixes[-2:]) if path.suffix.lower() == ".gz" else path.suffix
    return path.name.removesuffix(suffix), suffix


class Names:
    """Makes names safe for a format, and keeps different names different."""

    def __init__(self, unsafe: str = NOT_IN_CELL, fold: Callable[[str], str] = str) -> None:
        self._unsafe, self._fold = re.compile(unsafe), fold
        self._used: set[str] = set()

    def add(self, name: str) -> str:
        """A name not handed out before. It starts neither a formula nor a comment."""
        stem = re.sub(r"^(?=[-=+@#']|$)", "_", self._unsafe.sub("_", name).strip()[:200])
        safe, copy = stem, 1
        while self._fold(safe) in self._used:
            copy += 1
            safe = f"{stem}_{copy}"
        self._used.add(self._fold(safe))
        if safe != name:
            log.warning("the name %r is written as %r", name, safe)
        return safe


class Chromosomes:
    """One spelling for each chromosome of a cohort: the first one seen, without spaces."""

    def __init__(self, unsafe: str = rf"\s|{NOT_IN_CELL}") -> None:
        self._names = Names(unsafe)
        self.by_key: dict[str, str] = {}

    def respell(self, chrom: pl.Series) -> pl.Series:
        """The column in the cohort's spelling."""
        spelling = {}
        for name, key in keys_of(chrom).items():
            if key not in self.by_key:
                self.by_key[key] = self._names.add(name)
            spelling[name] = self.by_key[key]
        return chrom if all(a == b for a, b in spelling.items()) else chrom.replace(spelling)


def keys_of(chrom: pl.Series, build: str | None = None) -> dict[str, str]:
    """The spelling-free key of each name in a column of chromosomes."""
    return matching_keys(distinct(chrom), build)


def intervals(fit: Answers, table: str = "segments") -> pl.DataFrame:
    """The segments or probes that have a result, made to start at 1 or later and not to overlap.

    An interval ends before the next one starts. Of several with one start, each but the last
    keeps a single base, so that none is lost.
    """
    rows = fit.segments() if table == "segments" else fit.probes()
    rows = rows.filter(pl.col("mean").is_finite()).with_columns(pl.col("chrom").cast(pl.String))
    # Each start, less its row's number, may not fall: then the starts rise by at least 1.
    row = pl.int_range(pl.len())
    start = ((pl.col("start").clip(1) - row).cum_max() + row).over("chrom")
    rows = rows.with_columns(start=start)
    same = pl.col("chrom") == pl.col("chrom").shift(-1)
    end = pl.min_horizontal("end", pl.when(same).then(pl.col("start").shift(-1) - 1))
    return rows.with_columns(end=pl.max_horizontal(end, "start"))


def named_segments(
    fits: Iterable[Answers], unsafe: str = NOT_IN_CELL
) -> Iterator[tuple[Answers, str, pl.DataFrame]]:
    """Each fit with its safe name and its `intervals`, whose column ``sample`` holds that name."""
    names = Names(unsafe)
    for fit in fits:
        rows = intervals(fit)
        name = names.add(fit.sample)
        yield fit, name, rows.with_columns(sample=pl.lit(name))


def rounded(column: str) -> pl.Expr:
    """A level or a probability, to six decimals and without a negative zero."""
    return (pl.col(column).cast(pl.Float64).round(6) + 0.0).alias(column)


def altered(rows: pl.DataFrame) -> pl.DataFrame:
    """The losses and gains, with the probability of their call as ``p_call``."""
    call = pl.col("call").cast(pl.String)
    p_call = pl.when(call == "loss").then("p_loss").otherwise("p_gain")
    return rows.filter(call.is_in(["loss", "gain"])).with_columns(call, p_call=p_call)


def in_order(rows: pl.DataFrame, order: list[str]) -> pl.DataFrame:
    """The rows of several samples, sorted by chromosome and position."""
    return rows.sort(pl.col("chrom").cast(pl.Enum(order)), "start", "end", maintain_order=True)
