"""The `ltolink` command."""

import sys
from typing import Final

from ldplugin.api import run_link, scenario_path
from ldplugin.cli.arguments import USAGE, Arguments, check_reporting_options
from ldplugin.cli.console import EXIT_BAD_INPUT, EXIT_LINK_FAILED, complain, say, show_diagnostics
from ldplugin.errors import LtolinkError, UsageError
from ldplugin.inputs.command import LinkCommand, from_driver_command, from_ld_arguments, is_linker_name
from ldplugin.outputs import STAGES, write
from ldplugin.report.summary import summarize
from ldplugin.result import Link
from ldplugin.settings import check_partitioning, parse_parameter
from ldplugin.staging import Staging

_NEEDING_A_PLAN: Final = ("--why", "--against", "--html", "--what-if", "--export-scenario")


def main(words: list[str], program: str = "ltolink", kept: list[object] | None = None) -> int:
    """The link is added to `kept`, and so outlives the call."""
    try:
        if is_linker_name(program):
            from ldplugin.cli.stand_in import stand_in

            return stand_in(program, words)
        if words[:1] == ["dump"]:
            from ldplugin.cli.dump import dump

            return dump(words[1:])
        if words[:1] == ["diff"]:
            from ldplugin.cli.diff import diff

            return diff(words[1:])
        return _main(Arguments(words), [] if kept is None else kept)
    except LtolinkError as error:
        complain("error: " + str(error).replace("\n", "\\n"))
    except MemoryError:
        complain("error: out of memory")
    return EXIT_BAD_INPUT


def _main(arguments: Arguments, kept: list[object]) -> int:
    if "--help" in arguments.switches:
        say(USAGE)
        return 0
    if "--version" in arguments.switches:
        from importlib.metadata import version

        say(f"ltolink {version('ltolink')}\n")
        return 0
    emit = arguments.last("--emit") or "ltrans"
    if emit not in STAGES:
        raise UsageError(f"--emit={emit}: choose one of {', '.join(STAGES)}")
    algorithm, jobs = arguments.last("--partition"), arguments.jobs()
    params = dict(parse_parameter(text) for text in arguments.values.get("--param", []))
    check_partitioning(algorithm, params)
    wpa = arguments.last("--wpa") or "own"
    launcher = arguments.last("--launcher") or ("" if "--ninja" in arguments.switches else None)

    command = _command(arguments)
    if arguments.may_host(command):
        from ldplugin.cli.hosting import host_command

        status = host_command(command, arguments, emit)
        if status is not None:
            return status
    runs_gcc = emit == "program" or wpa == "gcc" or launcher is not None
    scenario = scenario_path(command)
    if scenario is not None and (runs_gcc or arguments.has("--compare-linkers")):
        raise UsageError(f"{scenario}: a scenario has no code, so it cannot go to GCC or to --compare-linkers")
    if runs_gcc:
        from ldplugin.gcc.toolchain import with_driver

        command = with_driver(command)
    disabled = frozenset(code for codes in arguments.values.get("--disable", []) for code in codes.split(","))
    needs_plan = emit != "res" or any(arguments.has(name) for name in _NEEDING_A_PLAN)
    link = run_link(command, algorithm, params, needs_plan, wpa, disabled, linker=arguments.last("--linker"), jobs=jobs)
    kept.append(link)
    written = write(link, emit, jobs, _show_progress if sys.stderr.isatty() else None, launcher)
    show_diagnostics(link.diagnostics)
    say(summarize(link, written))
    _explain(link, arguments)
    return EXIT_LINK_FAILED if link.failed else 0


def _command(arguments: Arguments) -> LinkCommand:
    linker = arguments.last("--linker")
    if arguments.link_command is None and not arguments.ld_words:
        raise UsageError("no input files; see ltolink --help")
    command = own = from_ld_arguments(arguments.ld_words, linker)
    if arguments.link_command is not None:
        check_reporting_options(own.options, arguments.ld_words)
        command = from_driver_command(arguments.link_command, linker)
        command.traced_symbols += own.traced_symbols
        command.why_extract = own.why_extract or command.why_extract
        command.fatal_warnings = command.fatal_warnings or own.fatal_warnings
    return command


def _explain(link: Link, arguments: Arguments) -> None:
    """What was asked for beyond the summary."""
    command = link.command
    if command.traced_symbols or command.why_extract:
        from ldplugin.cli.reasons import explain_resolution

        explain_resolution(command, link.resolved)
    if "--compare-linkers" in arguments.switches:
        from ldplugin.report.reasons import compare_linkers

        say(compare_linkers(command))
    why, against, html = arguments.values.get("--why", []), arguments.last("--against"), arguments.last("--html")
    if why or against or html:
        from ldplugin.cli.explain import explain

        say(explain(link, why, against, html))
    if arguments.has("--what-if"):
        from ldplugin.cli.what_if import what_if

        say("\n" + what_if(link, arguments.values.get("--what-if", [])))
    scenario = arguments.last("--export-scenario")
    if scenario is not None:
        from ldplugin.scenario import export_scenario

        with Staging(scenario, link.resolved.paths) as staging:
            staging.write(scenario, [export_scenario(link).encode()])
    if "--stats" in arguments.switches:
        from ldplugin.report.stats import format_stats

        say("\n" + format_stats(link))


def _show_progress(done: int, total: int) -> None:
    sys.stderr.write("\r\x1b[K" + (f"compiling partitions: {done}/{total}" if done < total else ""))
    sys.stderr.flush()
