"""Runs independent jobs on several cores. Workers are forked, so they share all that has been read without a copy."""

import marshal
import os
import signal
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, suppress
from typing import Any, BinaryIO, Final

# Work below this weight, in symbols, takes less time than a fork.
_WEIGHT_PER_WORKER: Final = 4000
_LENGTH_BYTES: Final = 8
_PIPE_BYTES: Final = 1 << 20
_MAX_BATCHES: Final = 256  # a ticket is one byte


def processors() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class WorkerLostError(Exception):
    """A worker failed, or could not be started. If an error was the cause, whoever does the work again meets it."""


class Workers(ExitStack):
    """A `with` block, within which jobs run beside the caller's own work. No worker outlives it."""

    def __init__(self, processes: int = 1) -> None:
        super().__init__()
        self._processes = processes

    def helpers_for(self, work: int, worth_a_fork: int) -> int:
        """How many workers to start for this much."""
        return min(self._processes - 1, work // worth_a_fork) if _can_fork() else 0

    def start(self, job: Callable[[], Iterable[Any]]) -> Iterator[Any]:
        """Returns the job's messages, which must be plain data that `marshal` can hold.

        Many small ones are quicker than a large one, since each is received into the memory that the last one left.
        """
        reader, writer = os.pipe()
        _widen(writer)
        pipe = self.enter_context(open(reader, "rb"))  # noqa: SIM115
        with open(writer, "wb") as out:

            def send() -> None:
                pipe.close()  # so that the write fails if the caller is gone
                for data in [marshal.dumps(message) for message in job()]:  # all while the caller is still busy
                    out.writelines([len(data).to_bytes(_LENGTH_BYTES), data])
                out.flush()

            try:
                self.callback(_stop, _start(send))
            except OSError:  # the system has no process to spare
                raise WorkerLostError from None
        return _messages(pipe)

    def share_out(self, job: Callable[[int], None], weights: list[int], own_work: Callable[[], None]) -> None:
        """Calls `job` with each index of `weights`. Its only result is what it writes, and it must be safe to repeat.

        `own_work` is called here while the workers begin. If one is lost, the workers' jobs are run again here.
        """
        helpers = min(self.helpers_for(sum(weights), _WEIGHT_PER_WORKER), max(len(weights) - 1, 0))
        batches = _batches(weights, 1 + helpers)
        tickets, writer = os.pipe()
        self.callback(os.close, tickets)
        os.write(writer, bytes(range(len(batches) - 1)))  # the last is done here, while the workers exit
        os.close(writer)

        def run(batch: list[int]) -> list[int]:
            for index in batch:
                job(index)
            return batch

        def work() -> list[list[int]]:
            done: list[int] = []
            while ticket := os.read(tickets, 1):
                done += run(batches[ticket[0]])
            return [done]

        answers = []
        with suppress(WorkerLostError):
            for _ in range(helpers):
                answers.append(self.start(work))
        own_work()
        left = set(range(len(weights))).difference(*work(), *map(run, batches[-1:]))
        for answer in answers:
            with suppress(WorkerLostError):
                left.difference_update(next(answer))
        run(sorted(left))


def _messages(pipe: BinaryIO) -> Iterator[Any]:
    """The caller knows how many to expect."""
    while length := int.from_bytes(pipe.read(_LENGTH_BYTES)):
        data = pipe.read(length)
        if len(data) < length:
            break
        yield marshal.loads(data)
    raise WorkerLostError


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


def _widen(pipe: int) -> None:
    """Megabytes through the usual 64 KiB take hundreds of switches between the processes."""
    import fcntl

    with suppress(AttributeError, OSError):  # only Linux can, and it has a limit per user
        fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)


def _can_fork() -> bool:
    """Not among other threads, whose locks the child might wait for, nor where someone else reaps children."""
    threading = sys.modules.get("threading")
    is_alone = threading is None or threading.active_count() == 1
    return hasattr(os, "fork") and is_alone and signal.getsignal(signal.SIGCHLD) == signal.SIG_DFL


def _start(work: Callable[[], None]) -> int:
    worker = os.fork()
    if worker:
        return worker
    status = 1
    try:
        work()
        status = 0
    finally:
        os._exit(status)


def _stop(worker: int) -> None:
    os.kill(worker, signal.SIGKILL)
    os.waitpid(worker, 0)
