"""A progress bar that appears only on long runs, and only where someone can see it."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

_DELAY = 2.0


@contextmanager
def progress_bar(
    label: str, unit: str, show: bool | None = None
) -> Iterator[Callable[[int, int], None]]:
    """Yield a function of the steps done and planned. By default it draws on a terminal only."""
    began = time.monotonic()
    if show is None:
        show = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
    bar: Any = None
    with ExitStack() as stack:

        def update(done: int, planned: int) -> None:
            nonlocal bar
            if not show or time.monotonic() - began < _DELAY:
                return
            if bar is None:
                from tqdm import tqdm

                bar = stack.enter_context(tqdm(desc=label, unit=unit, initial=done, leave=False))
            bar.total = planned
            bar.update(done - bar.n)

        yield update
