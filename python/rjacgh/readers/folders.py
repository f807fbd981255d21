"""Which files to read, of those that the user named and of those in a folder."""

import logging
import os
import re
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

import polars as pl

from rjacgh.errors import InputError, listed
from rjacgh.readers.coverage import antitarget_of

log = logging.getLogger(__name__)

#: What lies beside the probe files in a folder, and is not one.
_NOT_PROBES = re.compile(
    r"(?i)^(readme|licen[cs]e|md5sum|thumbs\.db|desktop\.ini|~\$)|~$|\.(md|log|pdf|png|jpe?g|svg"
    r"|html|json|ya?ml|md5|sh|py|r|bam|bai|cram|crai|tbi|csi|cns|rjacgh|rjref)(\.gz)?$"
    r"|(?<!\.cna)\.seg(\.txt)?(\.gz)?$"
    r"|\.mosdepth\.[\w.]+$|\.(per-base|quantized|thresholds)\.(bed\.gz|d4)$"
)
#: A program's file of probes, and what else it writes for the sample, by the ends of their names.
_BESIDE = {
    ".cna.seg": r"\.(correctedDepth\.txt|params\.txt|RData)",
    ".correctedDepth.txt": r"\.(params\.txt|RData)",
    ".denoisedCR.tsv": r"\.(standardizedCR\.tsv|counts\.(tsv|hdf5)|hets\..*|.*\.param)",
    "_ratio.txt": r"_(CNVs.*|info\.txt|BAF\.txt|\w+\.cpn|ratio\.BedGraph|subclones\.txt)",
    "_bins.bed": r"_(segments\.bed|aberrations\.bed|(chr_)?statistics\.txt)",
}
_CNN = re.compile(r"(?i)\.cnn(\.gz)?$")
#: What CNVkit makes of its coverage files, and writes beside them.
_FROM_CNN = re.compile(r"(?i)(\.cnr|reference[\w.-]*(?<!coverage)\.cnn|target\.bed)(\.gz)?$")


def expand(
    sources: Iterable[Path | pl.DataFrame],
    raw: bool,
    seen: Iterable[Path] = (),
    others: Collection[Path] = (),
) -> Iterator[Path | pl.DataFrame]:
    """Folders become their files, in order of name; CNVkit's coverage if ``raw``, else its ratios.

    A file that is named twice counts once, and so does one that is read with its target file.
    Files that are ``seen`` are left out, and so are ``others`` if a folder alone names them.
    """
    found = [
        each if isinstance(each, pl.DataFrame) else each.absolute()
        for source in sources
        for each in (
            [file for file in _files_in(source, raw) if file.absolute() not in others]
            if isinstance(source, Path) and source.is_dir()
            else [source]
        )
    ]
    taken = {*seen, *(antitarget_of(each) for each in found if isinstance(each, Path))}
    for each in found:
        if isinstance(each, pl.DataFrame):
            yield each
        elif each not in taken:
            taken.add(each)
            yield each


def _files_in(folder: Path, raw: bool) -> list[Path]:
    names = sorted(e.name for e in os.scandir(folder) if not (e.is_dir() or e.name[0] == "."))
    present = set(names)
    kept = [name for name in names if not (_NOT_PROBES.search(name) or _is_beside(name, present))]
    if any(_CNN.search(name) and not _FROM_CNN.search(name) for name in kept) and raw:
        kept = [name for name in kept if not _FROM_CNN.search(name)]
    else:
        kept = [name for name in kept if not _CNN.search(name)] or kept
    if skipped := sorted(present - set(kept)):
        log.info("%s: passed over %s", folder, listed(skipped, most=5))
    if not kept:
        raise InputError(f"{folder}: this folder has no files of probes.")
    return [folder / name for name in kept]


def _is_beside(name: str, present: set[str]) -> bool:
    """Whether a file is a by-product of the program that wrote one of the others."""
    stems = ((re.fullmatch(f"(.+?){others}", name), main) for main, others in _BESIDE.items())
    return any(stem and stem[1] + main in present for stem, main in stems)
