"""The plugins' process, seen from the linker's. Plugins crash, exit, hang and keep global state, so each link forks."""

import os
import signal
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from multiprocessing import Pipe
from typing import Any, Final

from ldplugin.host import child
from ldplugin.host.interface import Linker, Tag
from ldplugin.host.settings import PluginSpec

# What a plugin has forked may hold the pipe open, so the death of the process is also polled for.
_POLL_SECONDS: Final = 0.2


class PluginLostError(Exception):
    """The process can run no more hooks. `what` completes "the plugin ...", and `detail` may follow the place."""

    def __init__(self, code: str, what: str, detail: str = "", status: int | None = None) -> None:
        super().__init__(code, what)
        self.code = code
        self.what = what
        self.detail = detail
        self.status = status


class PluginProcess:
    def __init__(
        self,
        specs: list[PluginSpec],
        linker_for: Callable[[child.Call, PluginSpec], Linker],
        scratch: str,
        environment: dict[str, str],
    ) -> None:
        self._connection, theirs = Pipe()
        lifeline, self._lifeline = os.pipe()
        sys.stdout.flush()
        sys.stderr.flush()
        self._pid = os.fork()
        if not self._pid:
            try:
                self._connection.close()
                os.close(self._lifeline)
                child.isolate(lifeline, scratch, environment)
                child.Child(theirs, specs, linker_for).serve()
            except EOFError:
                time.sleep(_POLL_SECONDS * 10)  # the linker is gone: let the lifeline's watcher tidy up
            finally:
                os._exit(1)
        with suppress(OSError):
            os.setpgid(self._pid, self._pid)  # both sides do, since either may run first
        theirs.close()
        os.close(lifeline)
        self.running = True

    def run(
        self,
        request: tuple[int, str, tuple[object, ...]],
        serve: Callable[[Tag, tuple[Any, ...]], object],
        limit: float | None,
    ) -> tuple[str, Any]:
        """Runs one hook and serves its callbacks. Returns how it ended."""
        deadline = None if limit is None else time.monotonic() + limit
        self._send(request)
        connected = True
        while deadline is None or time.monotonic() < deadline:
            ended = os.waitid(os.P_PID, self._pid, os.WEXITED | os.WNOHANG | os.WNOWAIT)
            if connected and self._connection.poll(0 if ended else _POLL_SECONDS):
                try:
                    kind, payload = self._connection.recv()
                except (EOFError, OSError):
                    connected = False
                    continue
                if kind != child.CALL:
                    return kind, payload
                reply = serve(*payload)
                if payload[0] is not Tag.MESSAGE:
                    self._send(reply)
            elif ended:
                raise _death(ended.si_code, ended.si_status)
            elif not connected:
                time.sleep(_POLL_SECONDS / 20)
        raise PluginLostError("plugin-timeout", f"did not return within {limit:g} s", "--plugin-timeout sets the limit")

    def _send(self, value: object) -> None:
        with suppress(ConnectionError):  # the next receive tells how the process ended
            self._connection.send(value)

    def close(self) -> None:
        """Ends the process, and whatever it has started."""
        if self.running:
            self.running = False
            with suppress(ProcessLookupError):
                os.killpg(self._pid, signal.SIGKILL)
            os.waitpid(self._pid, 0)
            self._connection.close()
            os.close(self._lifeline)


def _death(how: int, number: int) -> PluginLostError:
    if how == os.CLD_EXITED:
        return PluginLostError("plugin-exited", f"called exit({number})", status=number)
    name = signal.Signals(number).name if number in list(signal.Signals) else f"signal {number}"
    return PluginLostError("plugin-crashed", f"crashed with {name}")
