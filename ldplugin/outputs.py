"""Writes a link's files, named as GCC's `-save-temps` names its own."""

import os
from collections.abc import Callable, Iterator
from functools import cache
from typing import Final

from ldplugin.collector import collector_paused
from ldplugin.errors import UsageError
from ldplugin.front_ends import is_llvm, is_preview
from ldplugin.gcc.symtab import resolution_chunks
from ldplugin.output_names import OutputNames
from ldplugin.result import Link
from ldplugin.staging import Staging
from ldplugin.workers import processors
from resolution.diagnostics import UNDEFINED
from resolution.resolver.inputs import InputSymbol
from resolution.symbols import Resolution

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
    if launcher is not None and (is_llvm(link) or is_preview(link)):
        raise UsageError("a Ninja file builds the program from LTRANS files, and only GCC's LTO objects give those")
    jobs = jobs or processors()
    names = OutputNames(link.command.output)
    # Optimisation may remove the last use of an undefined symbol, so the real linker has the last word on those.
    deferred = [found for found in link.diagnostics if emit == "program" and found.code == UNDEFINED]
    link.diagnostics = [found for found in link.diagnostics if found not in deferred]
    with collector_paused(), Staging(names.resolutions, link.resolved.paths) as staging:
        with link.timings.of("write resolutions"):
            written = _write_resolutions(link, names, staging)
        if emit == "res":
            return written

        # The LTRANS files of an earlier run would not belong to the new report.
        for path in names.existing_ltrans_files():
            staging.remove(path)
        report = cache(lambda: _write_report(link, names, staging))  # as early as nothing more can change it
        ltrans: list[str] = []
        if link.plan is not None and (is_llvm(link) or is_preview(link)):
            written += _write_lists(link, names, staging, with_partitions=emit != "plan" and not link.failed)
        elif emit != "plan" and link.plan is not None and link.scenario is None and not link.failed:
            from ldplugin.gcc.ltrans_files import write_ltrans_files

            with link.timings.of("write LTRANS files"):
                ltrans = write_ltrans_files(link, names, staging, jobs, report if emit == "ltrans" else lambda: None)
            written += [*ltrans, names.ltrans_list]
            if launcher is not None:
                from ldplugin.gcc.ninja import write_ninja

                written.append(write_ninja(link, names, staging, launcher))
        if emit == "program" and not link.failed and is_llvm(link):
            from ldplugin.llvm.build import build_by_plugin

            written += [link.command.output] if build_by_plugin(link) else []
        elif emit == "program" and not link.failed:
            from ldplugin.gcc.build import build_program

            if build_program(link, [staging.stage(path) for path in ltrans], staging, jobs, progress):
                written.append(link.command.output)
        if link.failed:
            link.diagnostics[:0] = deferred

        report()
        return [*written, names.report]


def _write_report(link: Link, names: OutputNames, staging: Staging) -> None:
    from ldplugin.report.json_report import format_report

    with link.timings.of("write report"):
        staging.write(names.report, format_report(link))


def _write_resolutions(link: Link, names: OutputNames, staging: Staging) -> list[str]:
    staging.remove(names.resolutions)
    staging.remove(names.llvm_resolutions)
    if is_llvm(link):
        from ldplugin.llvm.lists import write_resolutions

        files = [(file.plugin_name, file.input.symbols, file.answers) for file in link.resolved.bitcode_files]
        staging.write(names.resolutions, _in_plugin_form(files))
        return [names.resolutions, write_resolutions(link, names, staging)]
    if is_preview(link):
        from ldplugin.ordinary.front_end import preview_of

        files = [(file.name, file.symbols, answers) for file, answers in preview_of(link).answers.items()]
        staging.write(names.resolutions, _in_plugin_form(files))
    elif link.resolved.reached_plugin:
        staging.write(names.resolutions, resolution_chunks(link.resolved.ir_files))
    else:
        return []
    return [names.resolutions]


def _in_plugin_form(files: list[tuple[str, list[InputSymbol], list[Resolution]]]) -> Iterator[bytes]:
    """As GCC's plugin would write it. A symbol's position stands for its slot, and the unit is 0."""
    words = {resolution: resolution.name for resolution in Resolution}
    yield b"%d\n" % len(files)
    for name, symbols, answers in files:
        lines = [f"{slot} 0 {words[answers[slot]]} {symbol.spelling}\n" for slot, symbol in enumerate(symbols)]
        yield os.fsencode(f"{name} {len(symbols)}\n" + "".join(lines))


def _write_lists(link: Link, names: OutputNames, staging: Staging, with_partitions: bool) -> list[str]:
    """What inputs other than GCC's give in place of LTRANS files."""
    if link.resolved.preview is not None:
        lines = ["\t".join(map(str, section)) + "\n" for section in link.resolved.preview.dead]
        staging.write(names.dead_sections, [os.fsencode("".join(lines))])
        return [names.dead_sections]
    from ldplugin.llvm.lists import write_imports, write_partition_lists

    imports = write_imports(link, names, staging)
    return imports + (write_partition_lists(link, names, staging) if with_partitions else [])
