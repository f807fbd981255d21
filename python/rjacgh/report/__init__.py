"""One HTML file that works offline, drawn with the Plotly of the installed package."""

import html
import json
from collections.abc import Iterable
from importlib.resources import files
from os import PathLike
from pathlib import Path
from string import Template

from rjacgh._core import __version__
from rjacgh._util.atomic import replacing
from rjacgh._util.fork import require_threads
from rjacgh.batch.names import is_report
from rjacgh.cohort import Cohort
from rjacgh.errors import InputError, counted, require
from rjacgh.fitting.result import Fit
from rjacgh.plots.style import COLOURS
from rjacgh.posterior.findings import findings
from rjacgh.report.overview import packed_overview
from rjacgh.report.sample import packed_sample

__all__ = ["write_report"]

#: The probes that a report draws, over all samples. With Plotly, they take under 15 MB.
MAX_DRAWN = 1_100_000
_SCRIPTS = ("unpack.js", "tables.js", "view.js", "sample.js", "main.js")


def write_report(
    fits: Fit | Iterable[Fit] | Cohort, path: str | PathLike[str], *, force: bool = False
) -> Path:
    """Write the report of one sample or of a cohort, and return its path.

    It holds every segment. Past about a million probes in all, each sample's probes are thinned
    evenly within segments. Without ``force``, it replaces no file but a report. Needs the extra
    ``report``.
    """
    require_threads()
    plotly = (files(require("plotly", "report")) / "package_data/plotly.min.js").read_text("utf-8")
    if not isinstance(fits, Cohort):
        fits = Cohort([fits] if isinstance(fits, Fit) else list(fits))
    if not len(fits):
        raise InputError("There is no fitted sample to report on.")
    blocks, rows = [], []
    for name, fit in fits.items():
        summary, segments = fit.summary(), fit.segments()
        said = findings(summary, segments)
        blocks.append(("sample", packed_sample(fit, segments, said, MAX_DRAWN // len(fits))))
        cautions = ", ".join(finding.topic.lower() for finding in said if finding.caution)
        rows.append(summary | {"sample": name, "cautions": cautions})
    subject = rows[0]["sample"]
    if len(fits) > 1 or fits.failed:
        blocks.append(("cohort", packed_overview(fits, rows)))
        subject = counted(len(fits), "sample")
    page = Template(_asset("page.html")).substitute(
        title=html.escape(f"Copy number of {subject}"),
        version=__version__,
        style=_asset("report.css"),
        data="\n".join(f'<script type="text/plain" class="{k}">{v}</script>' for k, v in blocks),
        plotly=plotly,
        script="\n".join([f"const COLOURS = {json.dumps(COLOURS)};", *map(_asset, _SCRIPTS)]),
    )
    with replacing(path, force, is_report) as temporary:
        temporary.write_text(page, encoding="utf-8")
    return Path(path)


def _asset(name: str) -> str:
    return (files(__name__) / "assets" / name).read_text("utf-8")
