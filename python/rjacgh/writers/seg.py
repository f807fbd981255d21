"""SEG, the two dialects of it that GISTIC2 and cBioPortal take, and ASCAT's segments."""

import logging
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

import polars as pl

from rjacgh._util import tsv
from rjacgh.data.genome import CHROMOSOME_LENGTHS, HUMAN_BUILDS
from rjacgh.errors import InputError, listed
from rjacgh.writers.common import Answers, Chromosomes, Export, keys_of, named_segments, rounded

log = logging.getLogger(__name__)

_HEADER = b"ID\tchrom\tloc.start\tloc.end\tnum.mark\tseg.mean\n"
_COLUMNS = ("sample", "chrom", "start", "end", "n_probes", rounded("mean"))
#: GISTIC2 and cBioPortal make calls of the means, and a shift by sex would pass for one.
_DETERMINED = pl.col("call").is_not_null()
_NOT_IN_ID = r"[^A-Za-z0-9._-]"


def write_seg(fits: Iterable[Answers], export: Export) -> list[Path]:
    """DNAcopy's six columns, 1-based, with every segment."""

    def chunks() -> Iterator[bytes]:
        yield _HEADER
        chromosomes = Chromosomes()
        for _, _, rows in named_segments(fits):
            rows = rows.with_columns(chromosomes.respell(rows["chrom"]))
            yield tsv.encode(rows.select(_COLUMNS), bare=True)

    return [export.save(chunks())]


def write_ascat(fits: Iterable[Answers], export: Export) -> list[Path]:
    """Neighbours with equal copies are one segment, since programs that read this count them."""
    chromosomes, parts, left_out = Chromosomes(), [], []
    run = pl.struct("chrom", "major", "minor").rle_id().alias("run")
    for _, name, rows in named_segments(fits):
        if "major" not in rows:
            left_out.append(name)
            continue
        rows = rows.with_columns(chromosomes.respell(rows["chrom"]))
        joined = rows.group_by(run, maintain_order=True).agg(
            pl.first("sample", "chrom", "start"), pl.last("end", "major", "minor")
        )
        parts.append(tsv.encode(joined.drop("run").drop_nulls("major"), bare=True))
    if not parts:
        raise InputError(
            f"{export.path}: ascat needs major and minor copies, and no sample has fitted alleles."
        )
    if left_out:
        log.warning("left out the samples %s, which have no fitted alleles", listed(left_out))
    return [export.save([b"sample\tchr\tstartpos\tendpos\tnMajor\tnMinor\n", *parts])]


def write_gistic(fits: Iterable[Answers], export: Export) -> list[Path]:
    """Segments on numbered chromosomes, and markers at the probes and the segments' ends."""
    markers: list[pl.DataFrame] = []
    left_out: set[str] = set()

    def numbered(rows: pl.DataFrame) -> pl.DataFrame:
        keys = keys_of(rows["chrom"], export.build)
        numbers = {name: {"X": "23", "Y": "24"}.get(key, key) for name, key in keys.items()}
        if {"X", "Y"} & set(keys.values()) and {"23", "24"} & set(keys.values()):
            raise InputError("GISTIC2 numbers X 23 and Y 24, but these autosomes exist here.")
        known = {name: int(n) for name, n in numbers.items() if re.fullmatch(r"[1-9]\d?", n)}
        left_out.update(keys.keys() - known)
        number = pl.col("chrom").replace_strict(known, default=None, return_dtype=pl.Int8)
        return rows.with_columns(number).drop_nulls("chrom")

    def chunks() -> Iterator[bytes]:
        yield b"Sample\tChromosome\tStart\tEnd\tNum_Probes\tSegment_Mean\n"
        previous, any_negative = pl.DataFrame(), False
        for fit, _, rows in named_segments(fits, _NOT_IN_ID):
            rows = numbered(rows.filter(_DETERMINED))
            probes = fit.table.select("chrom", pl.col("start").clip(1))
            if not probes.equals(previous):  # Most cohorts have one platform.
                markers.append(numbered(previous := probes))
            markers.extend(rows.select("chrom", start=edge) for edge in ("start", "end"))
            if len(markers) > 100:
                markers[:] = [pl.concat(markers).unique()]
            any_negative |= (rows["mean"] < 0).any()
            yield tsv.encode(rows.select(_COLUMNS), bare=True)
        if not any_negative:
            log.warning("no segment has a negative mean, so GISTIC2 will not take them for logs")

    export.save(chunks())
    _report_left_out("GISTIC2", left_out)
    places = pl.concat(markers).sort("chrom", "start")
    places = places.filter(pl.any_horizontal(pl.all().diff().ne_missing(0)))
    table = places.select(
        Marker=pl.format("{}:{}", "chrom", "start"), Chromosome="chrom", Position="start"
    )
    text = tsv.encode(table, header=True, bare=True)
    return [export.path, export.save([text], export.beside("markers", ".txt"))]


def write_cbioportal(fits: Iterable[Answers], export: Export) -> list[Path]:
    """Segments, 0-based, on 1-22, X and Y within the build's lengths; and their meta file."""
    if not re.fullmatch(r"[\w-]+", export.study, re.ASCII):
        raise InputError(f"study takes letters, digits, _ and -, but is {export.study!r}.")
    parts, left_out = [], set[str]()
    for _, _, rows in named_segments(fits, _NOT_IN_ID):
        keys = keys_of(rows["chrom"], export.build or HUMAN_BUILDS[0])
        human = {name: key for name, key in keys.items() if key in CHROMOSOME_LENGTHS["hg19"]}
        left_out |= keys.keys() - human
        key = pl.col("chrom").replace_strict(human, default=None, return_dtype=pl.String)
        rows = rows.filter(_DETERMINED)
        parts.append(rows.select(_COLUMNS).with_columns(key).drop_nulls("chrom"))
    _report_left_out("cBioPortal", left_out)
    rows = pl.concat(parts)

    def length(build: str) -> pl.Expr:
        return pl.col("chrom").replace_strict(CHROMOSOME_LENGTHS[build], return_dtype=pl.Int64)

    def overshoot(build: str) -> int:
        return int(rows.select((pl.col("end") - length(build)).clip(0).sum()).item())

    build = export.build or min(HUMAN_BUILDS, key=overshoot)
    if export.build is None:
        log.warning("no build was given; the meta file says %s, which fits best: check it", build)
    if beyond := rows.filter(pl.col("end") > length(build)).height:
        log.warning("cut or left out %d segments that pass the ends of %s", beyond, build)
    rows = rows.with_columns(pl.col("start") - 1, pl.min_horizontal("end", length(build)))
    export.save([_HEADER, tsv.encode(rows.filter(pl.col("start") < pl.col("end")), bare=True)])
    meta = {
        "cancer_study_identifier": export.study,
        "genetic_alteration_type": "COPY_NUMBER_ALTERATION",
        "datatype": "SEG",
        "reference_genome_id": build,
        "description": "Copy-number segments from rjacgh.",
        "data_filename": export.path.name,
    }
    # The importer finds meta files by the word in their names.
    path = export.path.with_name(f"meta_{export.path.stem.removeprefix('data_')}_seg.txt")
    text = "".join(f"{key}: {value}\n" for key, value in meta.items())
    return [export.path, export.save([text.encode()], path)]


def _report_left_out(program: str, names: set[str]) -> None:
    if names:
        log.warning("left out the chromosomes %s, unknown to %s", listed(sorted(names)), program)
