"""Timing, memory and the row that each benchmark reports."""

import contextlib
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import psutil


@dataclass(frozen=True)
class Inputs:
    """Files that are not part of the project. A benchmark whose file is not given is left out."""

    mnist: Path | None = None
    lcdb: Path | None = None


@dataclass(frozen=True)
class Row:
    """One line of the table. ``met`` is None where there is no target."""

    case: str
    ours: str
    peer: str = ""
    result: str = ""
    target: str = ""
    met: bool | None = None


def seconds(call: Callable[[], object], repeats: int = 3) -> float:
    """The best wall time of ``repeats`` calls."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return min(times)


def peak_bytes(call: Callable[[], object]) -> tuple[int, int]:
    """Resident memory of this process and its children: before ``call``, and at its peak."""
    process = psutil.Process()

    def resident() -> int:
        total = 0
        for member in [process, *process.children(recursive=True)]:
            with contextlib.suppress(psutil.NoSuchProcess):
                total += member.memory_info().rss
        return total

    def watch() -> None:
        while not finished.wait(0.02):
            samples.append(resident())

    samples, finished = [resident()], threading.Event()
    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        call()
    finally:
        finished.set()
        watcher.join()
    return samples[0], max(samples)


def duration(time_taken: float) -> str:
    return f"{time_taken * 1e3:.3g} ms" if time_taken < 1 else f"{time_taken:,.1f} s"


def speedup(case: str, ours: float, peer: str, theirs: float, target: float | None = None) -> Row:
    """A row that compares two times, in seconds."""
    ratio = theirs / ours
    goal = ("", None) if target is None else (f"{target:g}x", ratio >= target)
    return Row(case, duration(ours), f"{peer}: {duration(theirs)}", f"{ratio:,.1f}x", *goal)


def memory(case: str, used: float, limit: float) -> Row:
    """A row that compares memory with a limit, in bytes."""
    return Row(case, f"{used / 1e9:.2f} GB", target=f"{limit / 1e9:.3g} GB", met=used <= limit)
