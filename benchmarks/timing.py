"""CPU time in this process, and the cost of another. It imports nothing that takes memory."""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from typing import NamedTuple, TypeVar

RJACGH = (sys.executable, "-m", "rjacgh")
#: What any command spends before it can start.
BARE_START = (sys.executable, "-c", "import numpy, polars")
_Result = TypeVar("_Result")


class Cost(NamedTuple):
    wall: float
    cpu: float
    #: The peak, which is at least that of the process that started it.
    megabytes: float
    disk: float = 0.0

    def __str__(self) -> str:
        return f"{self.wall:8.2f} s wall {self.cpu:8.2f} s CPU {self.megabytes:7.0f} MB peak"


def measure(*command: object) -> Cost:
    """Run a program, and show what it said only if it fails."""
    words, began = [*map(str, command)], time.perf_counter()
    with subprocess.Popen(words, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as process:
        said = process.stderr.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{' '.join(words)} failed:\n{said.decode()}")
    return Cost(time.perf_counter() - began, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1e3)


def timed(action: Callable[[], _Result]) -> tuple[_Result, float]:
    """The result, and the CPU seconds that it took."""
    began = time.process_time()
    return action(), time.process_time() - began


def cpu_seconds(*actions: Callable[[], object], repeats: int = 5) -> list[float]:
    """The least CPU time of each action, over turns that alternate among them."""
    turns = [[timed(action)[1] for action in actions] for _ in range(repeats)]
    return [*map(min, zip(*turns, strict=True))]
