"""Runs independent jobs on several cores. Workers are forked, so they share all that has been read without a copy."""

import os
import signal
import sys
from collections.abc import Callable
from typing import Final

# Work below this weight, in symbols, takes less time than a fork.
_WEIGHT_PER_WORKER: Final = 4000


def share_out(job: Callable[[int], None], weights: list[int], most_workers: int) -> None:
    """Calls `job` with each index of `weights`. A job's only result is what it writes, and it must be safe to repeat.

    The jobs of a worker that fails are run again here, so that their error is raised in the caller's process.
    """
    count = min(most_workers, len(weights), 1 + sum(weights) // _WEIGHT_PER_WORKER) if _can_fork() else 1
    shares: list[list[int]] = [[] for _ in range(max(count, 1))]
    loads = [0] * len(shares)
    for index in sorted(range(len(weights)), key=weights.__getitem__, reverse=True):
        lightest = loads.index(min(loads))
        shares[lightest].append(index)
        loads[lightest] += weights[index]

    workers: dict[int, list[int]] = {}
    try:
        for share in shares[1:]:
            workers[_start(job, share)] = share
        for index in shares[0]:
            job(index)
        for worker, share in list(workers.items()):
            failed = os.waitpid(worker, 0)[1] != 0
            del workers[worker]
            for index in share if failed else []:
                job(index)
    finally:
        for worker in workers:
            os.kill(worker, signal.SIGKILL)
            os.waitpid(worker, 0)


def _can_fork() -> bool:
    """Not among other threads, which might hold locks that the child would wait for."""
    threading = sys.modules.get("threading")
    return hasattr(os, "fork") and (threading is None or threading.active_count() == 1)


def _start(job: Callable[[int], None], share: list[int]) -> int:
    worker = os.fork()
    if worker:
        return worker
    status = 1
    try:
        for index in share:
            job(index)
        status = 0
    finally:
        os._exit(status)
