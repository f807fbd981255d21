"""Where tasks run: on threads here, or on the user's executor, which may be a Dask cluster."""

import logging
import os
import sys
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from rjacgh import _core
from rjacgh._util.fork import has_threads
from rjacgh.batch.tasks import Folders, Outcome, Sampler, Task, Together, perform
from rjacgh.errors import InputError, require
from rjacgh.fitting import fit_signal
from rjacgh.fitting.result import Fit
from rjacgh.models import Progress
from rjacgh.prepare import Signal, Sources
from rjacgh.settings import Settings

log = logging.getLogger(__name__)

#: How often a cluster's workers are counted, and how often their absence is told again.
_WATCH_SECONDS, _REMINDER_SECONDS = 1, 60
#: The tasks that an executor is given ahead: enough to keep a large cluster busy.
_AHEAD_ON_DISK = 4096
#: Fewer, if their results must wait in memory.
_AHEAD_IN_MEMORY = 256
#: Tells this process from every other, on any machine.
_PROCESS = os.urandom(8)

#: An outcome, with the level and text of what another process logged on the way to it.
Reply = tuple[Outcome, list[tuple[int, str]]]


@dataclass(frozen=True)
class Workers:
    submit: Callable[[Task | Together], "Future[Reply]"]
    #: How many tasks may be running, or waiting for an earlier one to end.
    window: int
    #: Called while the run waits.
    watch: Callable[[], None] = lambda: None


@contextmanager
def start(
    executor: Any,
    threads: int | None,
    folders: Folders | None,
    sources: Sources,
    progress: Progress,
) -> Iterator[Workers]:
    """The workers of a run. ``progress`` hears of the sweeps that are made in this process."""
    watch = _Watch(executor if hasattr(executor, "get_executor") else None)
    if watch.client:
        # As the result of a task, a large reference travels once to each worker.
        sources = executor.submit(Sources, *sources, pure=False) if any(sources) else sources
        executor = executor.get_executor(pure=False)
    if executor is None:
        # Each sample runs several chains at once, so fewer samples than threads fill the pool.
        count = (threads or _core.available_threads()) // 2 + 1
        with _threads(count, folders, sources, partial(_fit_here, threads, progress)) as workers:
            yield workers
    elif not hasattr(executor, "submit"):
        raise InputError(f"executor is {executor!r}; give a concurrent.futures.Executor.")
    elif _lacks_polars(executor):  # Then the workers only sample.
        with _threads(
            executor._max_workers, folders, sources, partial(_fit_on, executor, threads)
        ) as workers:
            yield workers
    else:
        work = partial(_perform_there, folders, threads, (_PROCESS, _core.__version__))
        ahead = _AHEAD_ON_DISK if folders else _AHEAD_IN_MEMORY
        yield Workers(partial(_send, executor, work, sources), ahead, watch)


@contextmanager
def dask_client(address: str) -> Iterator[Any]:
    """Join the cluster whose scheduler has this address, or wrote this scheduler file."""
    distributed = require("distributed", "dask")
    where = "scheduler_file" if address.endswith(".json") else "address"
    if where == "scheduler_file" and not os.path.isfile(address):  # noqa: PTH113
        raise InputError(f"{address}: there is no such scheduler file.")
    try:
        client = distributed.Client(**{where: address}, set_as_default=False)
    except (OSError, ValueError, TypeError) as error:
        raise InputError(f"Cannot reach a Dask scheduler at {address}: {error}") from None
    with client:
        yield client


@contextmanager
def _threads(
    count: int, folders: Folders | None, sources: Sources, sampler: Callable[..., Fit]
) -> Iterator[Workers]:
    stop, pool = threading.Event(), ThreadPoolExecutor(count, "rjacgh")

    def work(task: Task | Together) -> Reply:
        return perform(task, folders, partial(sampler, stop), spill=False, sources=sources), []

    try:
        yield Workers(lambda task: pool.submit(work, task), 4 * count)
    finally:
        stop.set()
        pool.shutdown(wait=False, cancel_futures=True)


def _fit_here(
    threads: int | None,
    progress: Progress,
    stop: threading.Event,
    signal: Signal,
    settings: Settings,
) -> Fit:
    def report(done: int, planned: int) -> None:
        if stop.is_set():
            raise KeyboardInterrupt
        progress(done, planned)

    return fit_signal(signal, settings, threads, report)


def _fit_on(
    executor: Executor, threads: int | None, _: object, signal: Signal, settings: Settings
) -> Fit:
    try:
        return executor.submit(fit_signal, signal, settings, threads).result()
    except BrokenExecutor as error:  # No fault of the samples that are yet to come.
        raise stopped(error) from error


def stopped(error: BaseException) -> OSError:
    return OSError(f"The workers have stopped ({error!r}). Run again to resume.")


def _lacks_polars(executor: Any) -> bool:
    """Whether a pool's processes are forked from one that has used polars, as a fork server may."""
    context = getattr(executor, "_mp_context", None)
    method = context and context.get_start_method()
    if method == "fork":
        executor.submit(int).result()  # Forks them all, before any thread of ours runs.
    return method == "fork" or (
        method == "forkserver" and not executor.submit(has_threads).result()
    )


class _Watch:
    """Says when a Dask cluster has no workers. It may yet get some, so the run goes on waiting."""

    def __init__(self, client: Any) -> None:
        self.client = client
        self._next = time.monotonic() + _WATCH_SECONDS

    def __call__(self) -> None:
        if self.client is None or time.monotonic() < self._next:
            return
        if is_idle := not self.client.nthreads():
            log.warning("the Dask cluster has no workers. Waiting for some; Ctrl-C stops the run")
        self._next = time.monotonic() + (_REMINDER_SECONDS if is_idle else _WATCH_SECONDS)


def _send(
    executor: Executor, work: Callable[..., Reply], sources: Sources, task: Task | Together
) -> "Future[Reply]":
    """A table that is already here is split here, so that each sample travels once."""
    if isinstance(task, Together) or task.origin or task.name is not None:
        return executor.submit(work, task, sources)
    future: Future[Reply] = Future()
    future.set_result((perform(replace(task, settings=None), None, fit_signal, spill=False), []))
    return future


def _perform_there(
    folders: Folders | None,
    threads: int | None,
    caller: tuple[bytes, str],
    task: Task | Together,
    sources: Sources,
) -> Reply:
    process, version = caller
    if version != _core.__version__:
        raise OSError(f"A worker has rjacgh {_core.__version__}, but this is {version}.")
    if folders and not folders.scratch.is_dir():
        raise OSError(f"{folders.out}: a worker cannot see this folder. All of them must share it.")
    sampler: Sampler = partial(fit_signal, threads=threads or _dask_threads())
    root, kept = logging.getLogger("rjacgh"), _ThreadLog()
    if process != _PROCESS:
        root.addHandler(kept)
    try:
        return perform(task, folders, sampler, spill=True, sources=sources), kept.messages
    finally:
        root.removeHandler(kept)


def _dask_threads() -> int | None:
    """The cores that this Dask worker was given, if this is one with a process of its own."""
    try:
        worker = sys.modules["distributed"].get_worker()
    except (KeyError, ValueError):
        return None
    return None if worker.address.startswith("inproc") else int(worker.state.nthreads)


class _ThreadLog(logging.Handler):
    """Keeps what the thread that made it logs."""

    def __init__(self) -> None:
        super().__init__()
        self.messages: list[tuple[int, str]] = []
        self._thread = threading.get_ident()

    def emit(self, record: logging.LogRecord) -> None:
        if record.thread == self._thread:
            self.messages.append((record.levelno, record.getMessage()))
