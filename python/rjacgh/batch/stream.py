"""Runs a plan's tasks a few at a time, and yields their outcomes in the order of the input."""

import heapq
import logging
from collections import deque
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import BrokenExecutor, CancelledError, Future
from queue import Empty, SimpleQueue

from rjacgh.batch.plan import Plan
from rjacgh.batch.tasks import Done, Failed, Fitted, Outcome, Task, Together, Waiting
from rjacgh.batch.workers import Reply, Workers, stopped

log = logging.getLogger(__name__)

#: A task's place in the input: its file, and then its sample in that file.
Key = tuple[int, ...]
_Job = Task | Together
_POLL = 0.1


class Stream:
    """Samples are started in order, so a file is opened only once those before it are under way.

    Those of patients are read in their turn, and fitted once every input has been read.
    """

    def __init__(self, plan: Plan, workers: Workers) -> None:
        self._plan, self._workers = plan, workers
        self._waiting: list[tuple[Key, _Job]] = []
        self._running: dict[Future[Reply], tuple[Key, _Job]] = {}
        self._ended: SimpleQueue[Future[Reply]] = SimpleQueue()
        self._outcomes: dict[Key, Done] = {}
        self._patients: list[Task] = []
        self._children: dict[Key, list[Key]] = {}
        #: Dask blames a worker's death on every task that it had, so each of those is tried alone.
        self._suspects: deque[tuple[Key, _Job]] = deque()
        self._alone: Future[Reply] | None = None
        self._order = deque(self._add((), plan.tasks))
        #: The samples known so far; a file that is not yet read counts as one.
        self.total = len(plan.tasks)

    def outcomes(self, tick: Callable[[], None]) -> Generator[Fitted | Failed, None, None]:
        """``tick`` is called whenever there is time to draw progress."""
        try:
            while self._order:
                self._submit()
                if (key := self._order[0]) in self._children:
                    self._order.popleft()
                    self._order.extendleft(reversed(self._children.pop(key)))
                elif key in self._outcomes:
                    yield from self._release(self._outcomes.pop(self._order.popleft()))
                else:
                    tick()
                    self._collect()
            yield from self._plan.missing()
        finally:
            for future in self._running:
                future.cancel()

    def _release(self, outcome: Done) -> tuple[Fitted | Failed, ...]:
        if isinstance(outcome, Waiting):
            self._patients.append(outcome.task)
            outcome = ()
        if self._patients and not self._order:
            self._order.extend(self._add((-1,), self._plan.by_patient(self._patients)))
            self._patients.clear()
        return outcome if isinstance(outcome, tuple) else (outcome,)

    def _add(self, parent: Key, tasks: Sequence[_Job | Failed]) -> list[Key]:
        keys = [(*parent, i) for i in range(len(tasks))]
        for key, task in zip(keys, tasks, strict=True):
            if isinstance(task, Failed):
                self._outcomes[key] = task
            else:
                heapq.heappush(self._waiting, (key, task))
        return keys

    def _submit(self) -> None:
        if self._suspects:
            if not self._running:
                self._alone = self._start(*self._suspects[0])
            return
        while self._waiting and (
            len(self._running) + len(self._outcomes) < self._workers.window
            or self._waiting[0][0] == self._order[0]
        ):
            self._start(*heapq.heappop(self._waiting))

    def _start(self, key: Key, task: _Job) -> "Future[Reply]":
        future = self._workers.submit(task)
        self._running[future] = key, task
        future.add_done_callback(self._ended.put)
        return future

    def _collect(self) -> None:
        try:
            future = self._ended.get(timeout=_POLL)
        except Empty:
            self._workers.watch()
            return
        key, task = self._running.pop(future)
        if future is self._alone:
            self._suspects.popleft()
        elif not future.cancelled() and type(future.exception()).__name__ == "KilledWorker":
            self._suspects.append((key, task))
            return
        outcome = _outcome(future, task)
        if isinstance(outcome, list):
            assert isinstance(task, Task)
            self._children[key] = self._add(key, self._plan.settle(task, outcome))
            self.total += len(self._children[key]) - 1
        else:
            self._outcomes[key] = outcome


def _outcome(future: "Future[Reply]", task: _Job) -> Outcome:
    try:
        outcome, messages = future.result()
    except (BrokenExecutor, CancelledError) as error:
        raise stopped(error) from error
    except OSError:
        raise
    except Exception as error:  # Such as Dask's, for a task that keeps killing its worker.
        return task.failed(f"{type(error).__name__}: {error}")
    for level, message in messages:
        log.log(level, "%s", message)
    return outcome
