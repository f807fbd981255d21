"""Starts the sampler in the extension."""

from collections.abc import Callable
from dataclasses import dataclass

from rjacgh import _core
from rjacgh.draws import Draws
from rjacgh.layout import Layout
from rjacgh.settings import Settings

#: Called ten times a second with the sweeps done and planned. An exception stops the run.
Progress = Callable[[int, int], object]


@dataclass(frozen=True)
class Job:
    layout: Layout
    settings: Settings
    threads: int | None
    progress: Progress | None


def sample(job: Job) -> Draws:
    """Run the chains of the job's model."""
    if job.settings.model == "robust":
        return Draws(**_core.sample_robust(job))
    from rjacgh import paper

    return Draws(**paper.sample(job))
