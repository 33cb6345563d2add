"""`--emit=program`: the real `lto1 -fltrans` on each of our LTRANS files, and then the real linker."""

import os
import signal
import subprocess
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import closing, suppress
from threading import Lock

from ldplugin.errors import ToolError
from ldplugin.gcc.toolchain import compile_command, driver_of, ltrans_tools, write_wrapper
from ldplugin.output_names import OutputNames, is_device
from ldplugin.result import Link
from ldplugin.staging import Staging, cannot_write
from resolution.diagnostics import Diagnostic, Severity


class _Processes:
    """Runs commands side by side. Closing it ends those that still run, with whatever they have started."""

    def __init__(self, jobs: int, scratch: str) -> None:
        self._pool = ThreadPoolExecutor(jobs)
        self._environment = {**os.environ, "TMPDIR": scratch}  # so that a killed compiler leaves nothing behind
        self._lock = Lock()
        self._running: set[subprocess.Popen[bytes]] = set()
        self._closed = False

    def run(self, commands: dict[int, list[str]]) -> Iterator[tuple[int, bool, str]]:
        """For each command as it ends: its key, whether it succeeded, and what it printed."""
        keys = {self._pool.submit(self._run, command): key for key, command in commands.items()}
        for future in as_completed(keys):
            yield keys[future], *future.result()

    def _run(self, command: list[str]) -> tuple[bool, str]:
        with self._lock:
            if self._closed:
                return False, ""
            try:
                process = subprocess.Popen(
                    command,
                    stdin=subprocess.DEVNULL,
                    stdout=subprocess.PIPE,
                    stderr=subprocess.STDOUT,
                    env=self._environment,
                    process_group=0,
                )
            except OSError as error:
                raise ToolError(f"cannot run {command[0]}: {error.strerror}") from None
            self._running.add(process)
        output, _ = process.communicate()
        with self._lock:
            self._running.remove(process)
        return process.returncode == 0, os.fsdecode(output).strip()

    def close(self) -> None:
        with self._lock:
            self._closed = True
            for process in self._running:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
        self._pool.shutdown(cancel_futures=True)


def build_program(
    link: Link, ltrans: list[str], staging: Staging, jobs: int, progress: Callable[[int, int], None] | None
) -> bool:
    """Returns whether the program is staged. What the tools print becomes diagnostics of the link."""
    driver, output = driver_of(link.command), link.command.output
    scratch = os.path.abspath(staging.folder)
    target = output if is_device(output) else os.path.abspath(staging.stage(output))
    try:
        with closing(_Processes(jobs, scratch)) as processes:
            with link.timings.of("compile partitions"):
                objects = _compile(link, ltrans, scratch, processes, progress) if ltrans else []
            if objects is not None:
                write_wrapper(scratch + os.sep, objects)
            command = [*driver.argv, f"-B{scratch}{os.sep}", "-Xlinker", "-o", "-Xlinker", target]
            built = objects is not None and _link(link, command, processes)
    except OSError as error:
        raise cannot_write(output, error) from None
    if not built and target != output:
        staging.withdraw(output)
    return built


def _compile(
    link: Link, ltrans: list[str], scratch: str, processes: _Processes, progress: Callable[[int, int], None] | None
) -> list[str] | None:
    assert link.plan is not None
    tools = ltrans_tools(driver_of(link.command), [file.plugin_name for file in link.resolved.ir_files], scratch)
    names = OutputNames(link.command.output)
    objects = [os.path.join(scratch, f"ltrans{index}.ltrans.o") for index in range(len(ltrans))]
    commands = {}
    for partition in sorted(link.plan.partitions, key=lambda partition: -partition.size):  # the slowest first
        index = partition.index
        commands[index] = compile_command(tools, os.path.abspath(ltrans[index]), objects[index], names.dump_base(index))

    report = progress or (lambda done, total: None)
    report(0, len(commands))
    for done, (index, succeeded, text) in enumerate(processes.run(commands), 1):
        report(done, len(commands))
        name = names.ltrans(index)
        text = text.replace(os.path.abspath(ltrans[index]), name)
        if not succeeded:
            message = f"GCC could not compile {name}:\n{text}"
            link.diagnostics.append(Diagnostic("ltrans-failed", Severity.ERROR, message, (), (name,)))
            return None
        if text:
            link.diagnostics.append(Diagnostic("tool-output", Severity.NOTE, f"compiling {name}:\n{text}", (), (name,)))
    return objects + tools.debug_objects


def _link(link: Link, command: list[str], processes: _Processes) -> bool:
    with link.timings.of("final link"):
        [(_, succeeded, text)] = processes.run({0: command})
    if not succeeded:
        link.diagnostics.append(Diagnostic("link-failed", Severity.ERROR, f"the final link failed:\n{text}"))
    elif text:
        link.diagnostics.append(Diagnostic("tool-output", Severity.NOTE, f"the final link said:\n{text}"))
    return succeeded
