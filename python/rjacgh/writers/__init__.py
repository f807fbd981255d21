"""Fits to the files that other programs read."""

import os
from collections.abc import Callable, Iterable, Mapping
from itertools import chain
from pathlib import Path

from rjacgh._util.atomic import refuse_folder
from rjacgh._util.fork import require_threads
from rjacgh.data.genome import HUMAN_BUILDS
from rjacgh.errors import InputError
from rjacgh.writers import bed, seg, tables, vcf
from rjacgh.writers.common import Answers, Export, of_one_build, split_suffix

__all__ = ["FORMATS", "write"]

FORMATS: dict[str, Callable[[Iterable[Answers], Export], list[Path]]] = {
    "seg": seg.write_seg,
    "gistic": seg.write_gistic,
    "cbioportal": seg.write_cbioportal,
    "bed": bed.write_bed,
    "bedgraph": bed.write_bedgraph,
    "vcf": vcf.write_vcf,
    "cns": bed.write_cns,
    "ascat": seg.write_ascat,
    "parquet": tables.write_parquet,
    "rds": tables.write_data_frame,
    "r-object": tables.write_r_package_object,
}
_WITH_PROBES = ("bedgraph", "parquet", "rds")
_FILE_EACH = ("bedgraph", "cns")
#: Their programs cannot read a compressed file.
_UNCOMPRESSED = ("gistic", "cbioportal", "parquet")
_OTHER_SUFFIXES = {"bg": "bedgraph", "bdg": "bedgraph", "pq": "parquet"}


def write(
    fits: Iterable[Answers] | Mapping[str, Answers],
    path: str | os.PathLike[str],
    *,
    format: str | None = None,
    table: str = "segments",
    build: str | None = None,
    study: str = "study",
    force: bool = False,
) -> list[Path]:
    """Write fits, taken one at a time, for another program. Each file is whole or absent.

    Parameters
    ----------
    fits
        One or more fits, or a cohort.
    path
        Text is compressed with bgzip if this ends in ``.gz``. As bedgraph and cns hold one sample,
        several go to ``STEM.SAMPLE.SUFFIX``; gistic adds a markers file and cbioportal a meta file.
    format
        One of `FORMATS`; by default, the path's extension.
    table
        "segments", or "probes" for bedgraph, parquet and rds.
    build
        "hg19" or "hg38": for cBioPortal's meta file and the lengths of VCF's contigs. By default,
        that of the fits, which must not differ.
    study
        cBioPortal's study identifier.
    force
        Replace files that rjacgh did not write, or that were changed since.

    Returns
    -------
    list of pathlib.Path
        The files written.
    """
    require_threads()
    path = Path(path).expanduser()
    suffix = split_suffix(path)[1].lower().removesuffix(".gz").lstrip(".")
    name = format or _OTHER_SUFFIXES.get(suffix, suffix)
    if name not in FORMATS:
        what = f"there is no format {format!r}" if format else "its extension names no format"
        raise InputError(f"{path}: {what}. Give format= (--format): {', '.join(FORMATS)}.")
    if name in _UNCOMPRESSED and path.suffix.lower() == ".gz":
        raise InputError(f"{path}: programs cannot read {name} as .gz. Leave that off the name.")
    if table != "segments" and (table != "probes" or name not in _WITH_PROBES):
        raise InputError(f"table is 'segments', or 'probes' for {', '.join(_WITH_PROBES)}.")
    if build not in (None, *HUMAN_BUILDS):
        raise InputError(f"build must be {' or '.join(HUMAN_BUILDS)}, not {build!r}.")
    refuse_folder(path)
    fits = iter(fits.values() if isinstance(fits, Mapping) else fits)
    first = next(fits, None)
    if first is None:
        raise InputError(f"{path}: there are no fits to write.")
    fits = chain([first], fits)
    if name not in _FILE_EACH:
        fits = of_one_build(fits, build)
    build = build or first.settings.build
    return FORMATS[name](fits, Export(path, table, build, study, force))
