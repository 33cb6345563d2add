"""The `ltolink` process: its signals, its collector and its exit."""

import gc
import os
import signal
import sys
from typing import Final, NoReturn

_EXIT_BY_SIGNAL: Final = 128


class _Terminated(BaseException):
    """Like an interrupt, a request to terminate unwinds the run, which removes its scratch files and its processes."""


def _terminate(number: int, frame: object) -> NoReturn:
    raise _Terminated


def run() -> NoReturn:
    """The entry point. It leaves without tidying up, since freeing a large link takes as long as partitioning it."""
    gc.disable()
    signal.signal(signal.SIGTERM, _terminate)
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)  # if our parent ignored it, we would get no tool's exit status
    kept: list[object] = []
    try:
        from ldplugin.cli.main import main  # only now, so that the collector does not run during the imports either

        status = main(sys.argv[1:], sys.argv[0], kept)
        sys.stdout.flush()
    except KeyboardInterrupt:
        status = _EXIT_BY_SIGNAL + signal.SIGINT
    except _Terminated:
        status = _EXIT_BY_SIGNAL + signal.SIGTERM
    except BrokenPipeError:
        status = _EXIT_BY_SIGNAL + signal.SIGPIPE
    sys.stderr.flush()
    os._exit(status)
