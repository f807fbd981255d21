"""One HTML file that works offline, drawn with the Plotly of the installed package."""

import html
import json
from collections.abc import Iterable
from importlib.resources import files
from os import PathLike
from pathlib import Path
from string import Template
from typing import Any

from rjacgh._core import __version__
from rjacgh._util.atomic import replacing
from rjacgh._util.fork import require_threads
from rjacgh.batch.names import is_report
from rjacgh.cohort import Cohort
from rjacgh.errors import InputError, counted, require
from rjacgh.fitting.result import Fit
from rjacgh.plots.annotation import STAINS
from rjacgh.plots.style import COLOURS
from rjacgh.posterior.findings import findings
from rjacgh.report.annotation import Annotation
from rjacgh.report.genes import FINDINGS
from rjacgh.report.overview import packed_overview
from rjacgh.report.packing import MISSING
from rjacgh.report.sample import Room, packed_sample

__all__ = ["write_report"]

#: The probes that a report draws, over all samples. With Plotly, they take under 15 MB.
MAX_DRAWN = 1_100_000
#: The genes that a report assesses, over all samples. Past this, it keeps those that matter most.
MAX_GENES = 300_000
_SCRIPTS = (
    "unpack",
    "tables",
    "view",
    "annotation",
    "figure",
    "genes",
    "patient",
    "sample",
    "main",
)


def write_report(
    fits: Fit | Iterable[Fit] | Cohort,
    path: str | PathLike[str],
    *,
    genes: Any = None,
    cytobands: Any = None,
    force: bool = False,
) -> Path:
    """Write the report of one sample or of a cohort, and return its path.

    It holds every segment. Past about a million probes in all, each sample's probes are thinned
    evenly within segments. Without ``force``, it replaces no file but a report. Needs the extra
    ``report``.

    Parameters
    ----------
    genes
        A file or frame, as for `Fit.regions`. By default, the genes that the inputs name.
    cytobands
        UCSC's cytoBand file or a frame like it, for the names of bands and arms.
    """
    require_threads()
    plotly = (files(require("plotly", "report")) / "package_data/plotly.min.js").read_text("utf-8")
    if not isinstance(fits, Cohort):
        fits = Cohort([fits] if isinstance(fits, Fit) else list(fits))
    if not len(fits):
        raise InputError("There is no fitted sample to report on.")
    annotation = Annotation.of(fits, genes, cytobands)
    room = Room(MAX_DRAWN // len(fits), MAX_GENES // len(fits))
    blocks, rows = [("annotation", annotation.packed())], []
    for name, fit in fits.items():
        summary, segments = fit.summary(), fit.segments()
        said = findings(summary, segments)
        block, events = packed_sample(fit, segments, said, annotation, room)
        blocks.append(("sample", block))
        cautions = ", ".join(finding.topic.lower() for finding in said if finding.caution)
        rows.append(summary | events | {"sample": name, "cautions": cautions})
    subject = rows[0]["sample"]
    if len(fits) > 1 or fits.failed:
        blocks.append(("cohort", packed_overview(fits, rows, annotation)))
        subject = counted(len(fits), "sample")
        if len(patients := {row.get("patient") for row in rows}) == 1 and None not in patients:
            subject += f" of {patients.pop()}"
    shared = {
        "COLOURS": COLOURS,
        "STAINS": STAINS,
        "FINDINGS": [*FINDINGS.items()],
        "MISSING": MISSING,
    }
    constants = [f"const {name} = {json.dumps(value)};" for name, value in shared.items()]
    page = Template(_asset("page.html")).substitute(
        title=html.escape(f"Copy number of {subject}"),
        version=__version__,
        style=_asset("report.css"),
        data="\n".join(f'<script type="text/plain" class="{k}">{v}</script>' for k, v in blocks),
        plotly=plotly,
        script="\n".join([*constants, *(_asset(f"{name}.js") for name in _SCRIPTS)]),
    )
    with replacing(path, force, is_report) as temporary:
        temporary.write_text(page, encoding="utf-8")
    return Path(path)


def _asset(name: str) -> str:
    return (files(__name__) / "assets" / name).read_text("utf-8")
