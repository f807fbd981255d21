"""Which file each sample of a run takes its alleles from."""

import os
import re
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import polars as pl

from rjacgh.batch.sheet import Row
from rjacgh.readers.alleles.sites import SiteTables, read_sites

#: A sample's sites, or a file and its normal that no other sample needs, for a worker to read.
OwnAlleles = pl.DataFrame | tuple[Path, Path | str | None]


class AlleleFiles:
    """A file that serves several samples is read once, here, and each is sent its own part."""

    def __init__(self, given: Any, rows: Mapping[str, Row], encoding: str | None) -> None:
        self._ignored, self._encoding = given is False, encoding
        self._for_all = None if given is None or given is False else read_sites(given, encoding)
        self._of_sample = {name: row.alleles for name, row in rows.items() if row.alleles}
        self._uses = Counter(self._of_sample.values())
        self._shared: dict[object, SiteTables] = {}
        self._of_input: dict[str, Path] = {}
        named = [*(given if isinstance(given, list | tuple) else [given])]
        named += [part for pair in self._uses for part in pair]
        self.paths = {
            Path(p).expanduser().absolute() for p in named if isinstance(p, str | os.PathLike)
        }

    def __bool__(self) -> bool:
        return bool(self._for_all or self._of_sample or self._of_input)

    def without_amber(self, sources: list[Path | pl.DataFrame]) -> list[Path | pl.DataFrame]:
        """AMBER's file beside COBALT's for the same sample holds that sample's alleles."""
        files = {re.sub(r"\.gz$", "", s.name): s for s in sources if isinstance(s, Path)}
        for name, cobalt in files.items():
            amber = files.get(name.removesuffix(".cobalt.ratio.tsv") + ".amber.baf.tsv")
            if amber and name.endswith(".cobalt.ratio.tsv"):
                self._of_input[str(cobalt)] = amber
        taken = set(self._of_input.values())
        return [s for s in sources if not (isinstance(s, Path) and s in taken)]

    def of(self, sample: str, origin: str, alone: bool) -> OwnAlleles | None:
        """For a sample from the file ``origin``, which may be ``alone`` in the run."""
        if self._ignored:
            return None
        if (pair := self._of_sample.get(sample)) is not None:
            if self._uses[pair] == 1:
                return pair
            if pair not in self._shared:
                self._shared[pair] = read_sites(pair, self._encoding)
            return self._shared[pair].of_sample(sample, alone=False)
        if self._for_all:
            return self._for_all.of_sample(sample, alone)
        return (self._of_input[origin], None) if origin in self._of_input else None
