"""Runs independent jobs on several cores. Workers are forked, so they share all that has been read without a copy."""

import os
import signal
import sys
from collections.abc import Callable, Iterator
from typing import Final

# Work below this weight, in symbols, takes less time than a fork.
_WEIGHT_PER_WORKER: Final = 4000
_MAX_BATCHES: Final = 256  # a ticket is one byte


def share_out(job: Callable[[int], None], weights: list[int], most_workers: int, then: Callable[[], None]) -> None:
    """Calls `job` with each index of `weights`. A job's only result is what it writes, and it must be safe to repeat.

    `then` is called here once no job is left to start. If a worker fails, the jobs of all workers are run again here,
    so that the error is raised in the caller's process.
    """
    count = min(most_workers, len(weights), 1 + sum(weights) // _WEIGHT_PER_WORKER) if _can_fork() else 1
    batches = _batches(weights, max(count, 1))
    tickets, writer = os.pipe()
    os.write(writer, bytes(range(len(batches))))
    os.close(writer)
    workers: list[int] = []
    left = set(range(len(weights)))
    try:
        for _ in range(count - 1):
            workers.append(_start(job, _draw(tickets, batches)))
        for index in _draw(tickets, batches):
            job(index)
            left.remove(index)
        then()
        failed = False
        while workers:
            failed = os.waitpid(workers[-1], 0)[1] != 0 or failed
            workers.pop()
        for index in sorted(left) if failed else []:
            job(index)
    finally:
        os.close(tickets)
        for worker in workers:
            os.kill(worker, signal.SIGKILL)
            os.waitpid(worker, 0)


def _batches(weights: list[int], workers: int) -> list[list[int]]:
    """Neighbours read the same memory, so they stay together. The batches shrink, so that all workers end at once."""
    batches: list[list[int]] = []
    room, left = 0, sum(weights)
    least = left // _MAX_BATCHES + 1
    for index, weight in enumerate(weights):
        if room <= 0 and len(batches) < _MAX_BATCHES:
            batches.append([])
            room = max(left // (2 * workers), least)
        batches[-1].append(index)
        room -= weight
        left -= weight
    return batches


def _draw(tickets: int, batches: list[list[int]]) -> Iterator[int]:
    while ticket := os.read(tickets, 1):
        yield from batches[ticket[0]]


def _can_fork() -> bool:
    """Not among other threads, which might hold locks that the child would wait for."""
    threading = sys.modules.get("threading")
    return hasattr(os, "fork") and (threading is None or threading.active_count() == 1)


def _start(job: Callable[[int], None], indices: Iterator[int]) -> int:
    worker = os.fork()
    if worker:
        return worker
    status = 1
    try:
        for index in indices:
            job(index)
        status = 0
    finally:
        os._exit(status)
