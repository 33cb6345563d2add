"""Writes a link's files, named as GCC's `-save-temps` names its own."""

import os
from collections.abc import Callable
from typing import Final

from ldplugin.api import collector_paused
from ldplugin.errors import UsageError
from ldplugin.gcc.symtab import resolution_chunks
from ldplugin.output_names import OutputNames
from ldplugin.result import UNDEFINED, Link
from ldplugin.staging import Staging

STAGES: Final = ("res", "plan", "ltrans", "program")


def write(
    link: Link,
    emit: str = "ltrans",
    jobs: int | None = None,
    progress: Callable[[int, int], None] | None = None,
    launcher: str | None = None,
) -> list[str]:
    """Writes the files of every stage up to `emit`, and returns their paths.

    Building the program may add diagnostics to the link. `progress` hears of partitions compiled, and their total.
    With a `launcher`, which may be empty, the LTRANS files come with a Ninja file whose commands start with it.
    """
    if emit not in STAGES:
        raise UsageError(f"unknown stage '{emit}'; choose one of {', '.join(STAGES)}")
    if launcher is not None and emit != "ltrans":
        raise UsageError(f"a Ninja file builds the program from LTRANS files, so it goes with ltrans, not {emit}")
    jobs = jobs or _processors()
    names = OutputNames(link.command.output)
    # Optimisation may remove the last use of an undefined symbol, so the real linker has the last word on those.
    deferred = [found for found in link.diagnostics if emit == "program" and found.code == UNDEFINED]
    link.diagnostics = [found for found in link.diagnostics if found not in deferred]
    written = []
    with collector_paused(), Staging(names.resolutions, link.resolved.paths) as staging:
        staging.remove(names.resolutions)
        if link.resolved.reached_plugin:
            with link.timings.of("write resolutions"):
                staging.write(names.resolutions, resolution_chunks(link.resolved.ir_files))
            written.append(names.resolutions)
        if emit == "res":
            return written

        # The LTRANS files of an earlier run would not belong to the new report.
        for path in names.existing_ltrans_files():
            staging.remove(path)
        ltrans: list[str] = []
        if emit != "plan" and link.plan is not None and not link.failed:
            from ldplugin.gcc.ltrans_files import write_ltrans_files

            with link.timings.of("write LTRANS files"):
                ltrans = write_ltrans_files(link, names, staging, jobs)
            written += [*ltrans, names.ltrans_list]
            if launcher is not None:
                from ldplugin.gcc.ninja import write_ninja

                written.append(write_ninja(link, names, staging, launcher))
        if emit == "program" and not link.failed:
            from ldplugin.gcc.build import build_program

            if build_program(link, [staging.stage(path) for path in ltrans], staging, jobs, progress):
                written.append(link.command.output)
        if link.failed:
            link.diagnostics[:0] = deferred

        from ldplugin.report.json_report import format_report

        with link.timings.of("write report"):
            staging.write(names.report, [format_report(link)])
        return [*written, names.report]


def _processors() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
