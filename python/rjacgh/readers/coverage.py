"""CNVkit's coverage files, of which a sample may have two."""

import os
import re
from dataclasses import replace
from pathlib import Path

from rjacgh.data import cells
from rjacgh.data.genes import OFF_TARGET
from rjacgh.errors import InputError
from rjacgh.readers.scales import from_log2
from rjacgh.readers.table import Table

_TARGET = re.compile(r"(?i)(?<=[._-])target(?=(coverage)?\.cnn(\.\w+)?$)")


def antitarget_of(path: str | os.PathLike[str]) -> Path | None:
    """The antitarget file that lies beside a target file of CNVkit's, if there is one."""
    path = Path(path).expanduser()
    name, found = _TARGET.subn(lambda match: f"anti{match[0]}", path.name)
    return path.with_name(name) if found and path.with_name(name).is_file() else None


def cnn(table: Table) -> Table:
    """Add the columns ``depth``, which the first releases lack, and ``target``."""
    if table.has("spread"):
        raise InputError(
            "is a reference of CNVkit's, which is no sample and has no components. Give the "
            "normals' own .cnn files to `rjacgh reference`."
        )
    if not table.has("depth"):
        table = table.with_columns(from_log2(cells.numbers(table["log2"])).alias("depth"))
    frame = table.frame.drop(table.names.get("log2", []))
    if table.has("gene"):
        frame = frame.with_columns(
            target=~cells.text(table["gene"]).is_in(OFF_TARGET).fill_null(False)
        )
    return replace(table, frame=frame)
