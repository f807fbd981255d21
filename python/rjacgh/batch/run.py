"""One run over many samples, as the command line and `fit_cohort` share it."""

import dataclasses
import logging
from collections import Counter
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from rjacgh import _core
from rjacgh._util.progress import progress_bar
from rjacgh.batch import workers
from rjacgh.batch.folder import open_folder
from rjacgh.batch.plan import Plan
from rjacgh.batch.saved import Fits
from rjacgh.batch.stream import Stream
from rjacgh.batch.tasks import Failed, Fitted, Written
from rjacgh.fitting import checked_threads

log = logging.getLogger(__name__)


@dataclass
class Result:
    #: Only of a run without a folder.
    fits: Fits = field(default_factory=Fits)
    #: The input file of each fitted sample.
    fitted: dict[str, str] = field(default_factory=dict)
    failed: dict[str, str] = field(default_factory=dict)
    #: Of the samples that have any.
    doubts: dict[str, dict[str, str]] = field(default_factory=dict)
    #: How many samples were "fitted", "relabelled" and "unchanged".
    counts: Counter[str] = field(default_factory=Counter)


def run(
    plan: Plan,
    out: Path | None,
    *,
    executor: Any = None,
    threads: int | None = None,
    force: bool = False,
    progress: bool | None = None,
    log_failures: bool = False,
) -> Result:
    """Fit a plan's samples. One that fails does not stop the others."""
    threads = checked_threads(threads)
    _core.simd_level()  # A bad RJACGH_SIMD is one error, not one for each sample.
    result, sweeps = Result(), [0, 0]
    with ExitStack() as stack:
        folder = stack.enter_context(open_folder(out, plan, force)) if out else None
        bars = [
            stack.enter_context(progress_bar("fitting", u, progress)) for u in ("sweep", "sample")
        ]

        def hear(*counts: int) -> None:
            sweeps[:] = counts

        def tick() -> None:
            if stream.total > 1:
                bars[1](len(result.fitted) + len(result.failed), stream.total)
            elif sweeps[1]:
                bars[0](*sweeps)

        folders = folder.folders if folder else None
        pool = stack.enter_context(workers.start(executor, threads, folders, plan.sources, hear))
        stream = Stream(plan, pool)
        for outcome in stack.enter_context(closing(stream.outcomes(tick))):
            outcome = _with_own_name(outcome, result)
            if isinstance(outcome, Failed):
                result.failed[outcome.name] = outcome.reason
                if log_failures:
                    log.error("%s", describe(outcome.name, outcome.reason))
                if folder:
                    folder.add_failure(outcome)
                continue
            result.fitted[outcome.name] = outcome.origin
            result.counts[outcome.how] += 1
            if outcome.doubts:
                result.doubts[outcome.name] = outcome.doubts
            if not isinstance(outcome.result, Written):
                result.fits.add(outcome.result)
            elif folder:
                folder.add(outcome.name, outcome.result)
    return result


def describe(name: str, reason: str) -> str:
    """A failure in one line, which names the sample or its file once."""
    return reason if repr(name) in reason or f"{name}:" in reason else f"{name}: {reason}"


def _with_own_name(outcome: Fitted | Failed, result: Result) -> Fitted | Failed:
    """The first sample of a name keeps it. Later ones fail, under names that tell them apart."""
    name, copy = outcome.name, 1
    while name in result.fitted or name in result.failed:
        copy += 1
        name = f"{outcome.name} ({copy})"
    if copy == 1:
        return outcome
    if isinstance(outcome, Failed):
        return dataclasses.replace(outcome, name=name)
    first = result.fitted.get(outcome.name) or "an earlier input"
    reason = (
        f"{outcome.origin or 'A table'}: {first} also has a sample {outcome.name!r}. Give each "
        "its own name, in the files or in a sample sheet."
    )
    return Failed(name, reason)
