"""The plugins' process. It runs the hooks that it is told to, and passes each callback on to the linker's process."""

import faulthandler
import gc
import os
import runpy
import shutil
import signal
import sys
import tempfile
import threading
import traceback
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Any, Final, NoReturn

from ldplugin.errors import InputError, LtolinkError
from ldplugin.host.interface import HookError, Level, Linker, Plugin, Status, Tag
from ldplugin.host.native import LIBC, NativePlugin
from ldplugin.host.settings import MAX_API_LEVEL, PluginSpec
from ldplugin.inputs.files import read_file

# What the child sends: a callback, the end of a hook, or why a hook could not end.
CALL: Final = "call"
RETURNED: Final = "returned"
BAD_STATUS: Final = "bad status"
FAILED: Final = "failed"
UNLOADABLE: Final = "unloadable"

_REGISTRATIONS: Final = {
    "claim_file": (Tag.REGISTER_CLAIM_FILE_HOOK_V2, Tag.REGISTER_CLAIM_FILE_HOOK),
    "all_symbols_read": (Tag.REGISTER_ALL_SYMBOLS_READ_HOOK,),
    "new_input": (Tag.REGISTER_NEW_INPUT_HOOK,),
    "cleanup": (Tag.REGISTER_CLEANUP_HOOK,),
}

Call = Callable[[Tag, tuple[object, ...]], tuple[Status, Any]]


def isolate(lifeline: int, scratch: str, environment: dict[str, str]) -> None:
    """Makes the process the leader of a group that dies with the linker, and keeps its temporary files together."""
    os.setpgid(0, 0)
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGPIPE):
        signal.signal(number, signal.SIG_DFL)
    faulthandler.disable()
    gc.enable()
    os.environ.update(environment, TMPDIR=scratch)
    tempfile.tempdir = scratch

    def watch() -> None:
        os.read(lifeline, 1)  # it returns only if the linker was killed outright
        shutil.rmtree(scratch, ignore_errors=True)
        os.killpg(0, signal.SIGKILL)

    threading.Thread(target=watch, daemon=True).start()


class Child:
    def __init__(
        self, connection: Connection, specs: list[PluginSpec], linker_for: Callable[[Call, PluginSpec], Linker]
    ) -> None:
        self._connection = connection
        self._specs = specs
        self._linkers = [linker_for(self._call, spec) for spec in specs]
        self._plugins: list[Plugin] = []
        self._sending = threading.Lock()
        self._calling = threading.Lock()

    def serve(self) -> NoReturn:
        while True:
            number, hook, arguments = self._connection.recv()
            outcome: tuple[str, object]
            try:
                if hook == "onload":
                    self._load(number)
                outcome = RETURNED, bool(getattr(self._plugins[number], hook)(self._linkers[number], *arguments))
            except HookError as error:
                outcome = BAD_STATUS, str(error)
            except SystemExit as error:
                _flush()
                os._exit(error.code if isinstance(error.code, int) else int(error.code is not None))
            except Exception as error:
                loaded = number < len(self._plugins)
                outcome = (
                    (UNLOADABLE, error) if isinstance(error, InputError) and not loaded else (FAILED, _told(error))
                )
            _flush()
            self._send(*outcome)

    def _load(self, number: int) -> None:
        source, linker = self._specs[number].source, self._linkers[number]
        if isinstance(source, str) and not source.endswith(".py"):
            # Without a slash, dlopen would look only in the system's folders.
            path = os.path.join(".", source) if os.sep not in source and os.path.exists(source) else source
            self._plugins.append(NativePlugin(path, linker, self._abandon))
            return
        plugin = _from_file(source) if isinstance(source, str) else source
        self._plugins.append(plugin)
        if Tag.GET_API_VERSION in linker.tags:
            linker.call(Tag.GET_API_VERSION, (type(plugin).__name__, "", 0, MAX_API_LEVEL))
        for hook, versions in _REGISTRATIONS.items():
            if getattr(type(plugin), hook) is not getattr(Plugin, hook):
                linker.call(linker.newest(*versions), ())

    def _send(self, kind: str, payload: object) -> None:
        with self._sending:
            self._connection.send((kind, payload))

    def _call(self, tag: Tag, arguments: tuple[object, ...]) -> tuple[Status, Any]:
        if tag is Tag.MESSAGE:
            # Messages come from any thread at any time, so they get no reply.
            _flush()
            self._send(CALL, (tag, arguments))
            if arguments[0] == Level.FATAL:
                threading.Event().wait()  # plugins count on a fatal message not returning
            return Status.OK, None
        with self._calling:
            self._send(CALL, (tag, arguments))
            status, value = self._connection.recv()
        return status, value

    def _abandon(self, cause: str) -> NoReturn:
        self._send(FAILED, cause)
        while True:
            signal.pause()


def _flush() -> None:
    LIBC.fflush(None)
    with suppress(OSError, ValueError):
        sys.stdout.flush()
        sys.stderr.flush()


def _told(error: Exception) -> str:
    """An exception, with the innermost line outside this package."""
    ours = os.path.dirname(os.path.dirname(__file__)) + os.sep
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if not frame.filename.startswith(ours)]
    place = f" ({frames[-1].filename}:{frames[-1].lineno})" if frames else ""
    return (str(error) if isinstance(error, LtolinkError) else f"{type(error).__name__}: {error}") + place


def _from_file(path: str) -> Plugin:
    read_file(path)  # for its error
    sys.path.insert(0, os.path.dirname(os.path.abspath(path)))
    try:
        names = runpy.run_path(path, run_name="ltolink_plugin")
    except SyntaxError as error:
        raise InputError(f"{path}:{error.lineno}", f"cannot load the plugin: {error.msg}") from None
    classes = {
        value
        for value in names.values()
        if isinstance(value, type) and issubclass(value, Plugin) and value.__module__ == "ltolink_plugin"
    }
    leaves = [kind for kind in classes if classes.isdisjoint(kind.__subclasses__())]
    if len(leaves) != 1:
        raise InputError(path, f"it must define one subclass of ldplugin.host.Plugin, and defines {len(leaves)}")
    return leaves[0]()
