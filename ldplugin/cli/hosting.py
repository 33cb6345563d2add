"""`-plugin` and `--host-plugin`: the command, when plugins take the place of our own reader."""

import json
import math
import os

from ldplugin.cli.arguments import HOST_OPTIONS, Arguments
from ldplugin.cli.console import EXIT_LINK_FAILED, complain, say, show_diagnostics
from ldplugin.errors import UsageError
from ldplugin.host.real_linker import find_linker
from ldplugin.host.session import HostedLink, host_link
from ldplugin.host.settings import MAX_API_LEVEL, HostSettings, PluginSpec, parse_override, parse_tag, plugins_of
from ldplugin.host.trace import format_json, format_text
from ldplugin.inputs.command import LinkCommand, from_ld_arguments
from ldplugin.output_names import OutputNames, is_device
from ldplugin.report.text import plural
from ldplugin.staging import Staging, cannot_write
from resolution.diagnostics import Severity

_HOST_WORDS = (*HOST_OPTIONS, "--host-plugin", "--emit", "--linker")
_LAST_CALLS = 12


def host_command(command: LinkCommand, arguments: Arguments, emit: str) -> int | None:
    """The exit status, or None if the command asks for no plugin after all."""
    plugins = _requested(command, arguments)
    given = [*arguments.values, *sorted(arguments.switches)]
    if not plugins and "--host-plugin" not in given:
        for name in given:
            if name in HOST_OPTIONS:
                raise UsageError(f"{name} needs a plugin: add -plugin FILE or --host-plugin")
        return None
    for name in given:
        if name not in _HOST_WORDS:
            raise UsageError(f"{name} is for ltolink's own reader, and a hosted plugin takes the place of that")
    settings = settings_of(arguments)
    if command.driver is None and arguments.link_command and not settings.real_linker and emit == "program":
        settings = settings._replace(real_linker=find_linker(arguments.link_command[:1]))
    hosted = host_link(command, plugins, settings, link=emit == "program")
    written = _write(hosted, emit)
    status = report(hosted, arguments)
    say(_summary(hosted, plugins, written))
    return status


def _requested(command: LinkCommand, arguments: Arguments) -> list[PluginSpec]:
    plugins = plugins_of(command.options)
    if arguments.link_command is None:
        return plugins
    if "--host-plugin" not in arguments.switches:
        typed = command.driver.argv if command.driver else []
        plugins = [plugin for plugin in plugins if any(plugin.name in word for word in typed)]
    return plugins + plugins_of(from_ld_arguments(arguments.ld_words).options)


def settings_of(arguments: Arguments) -> HostSettings:
    level = arguments.last("--plugin-api") or str(MAX_API_LEVEL)
    if level not in map(str, range(MAX_API_LEVEL + 1)):
        raise UsageError(f"--plugin-api={level}: the levels are 0 to {MAX_API_LEVEL}")
    timeout, linker = arguments.last("--plugin-timeout"), arguments.last("--real-linker")
    return HostSettings(
        omit=frozenset(parse_tag(tag) for text in arguments.values.get("--plugin-omit", []) for tag in text.split(",")),
        api_level=int(level),
        overrides=tuple(map(parse_override, arguments.values.get("--plugin-resolve", []))),
        timeout=None if timeout is None else _seconds(timeout),
        real_linker=None if linker is None else find_linker([linker]),
    )


def _seconds(text: str) -> float:
    try:
        seconds = float(text)
    except ValueError:
        seconds = 0
    if not 0 < seconds < math.inf:
        raise UsageError(f"--plugin-timeout={text}: expected a positive number of seconds")
    return seconds


def report(hosted: HostedLink, arguments: Arguments) -> int:
    """The trace, the diagnostics and the reasons that were asked for. Returns the exit status."""
    path = arguments.last("--plugin-trace")
    if path == "-":
        say(format_text(hosted.trace))
    elif path is not None:
        text = format_json(hosted.trace) if path.endswith(".json") else format_text(hosted.trace)
        _write_trace(path, os.fsencode(text), hosted.paths)
    show_diagnostics(hosted.diagnostics)
    if path is None and any(
        found.code.startswith("plugin-") and found.severity is Severity.ERROR for found in hosted.diagnostics
    ):
        calls = "".join(f"\n  {event}" for event in hosted.trace[-_LAST_CALLS:])
        complain(f"note: the last calls, of {len(hosted.trace):,} (--plugin-trace=FILE keeps all):{calls}")
    command = hosted.command
    if hosted.resolved is not None and (command.traced_symbols or command.why_extract):
        from ldplugin.cli.reasons import explain_resolution

        explain_resolution(command, hosted.resolved)
    return EXIT_LINK_FAILED if hosted.failed else 0


def _write_trace(path: str, data: bytes, inputs: list[str]) -> None:
    if not is_device(path):
        with Staging(path, inputs) as staging:
            staging.write(path, [data])
        return
    try:
        with open(path, "wb") as device:
            device.write(data)
    except OSError as error:
        raise cannot_write(path, error) from None


def _write(hosted: HostedLink, emit: str) -> list[str]:
    names = OutputNames(hosted.command.output)
    files: dict[str, bytes] = {}
    if hosted.answers:
        files[names.resolutions] = hosted.resolution_file or _resolutions(hosted)
    if emit != "res":
        files[names.report] = _json_report(hosted)
    with Staging(names.resolutions, hosted.paths) as staging:
        staging.remove(names.resolutions)
        stale = 0
        while emit != "res" and os.path.exists(f"{names.base}.plugin{stale}.o"):
            staging.remove(f"{names.base}.plugin{stale}.o")
            stale += 1
        if emit == "ltrans":
            files.update((f"{names.base}.plugin{number}.o", data) for number, data in enumerate(hosted.objects))
        for path, data in files.items():
            staging.write(path, [data])
    return [*files, *([hosted.command.output] if hosted.linked else [])]


def _resolutions(hosted: HostedLink) -> bytes:
    """In the layout of GCC's file, for a plugin that writes none: a symbol's position stands for its slot."""
    lines = [str(len(hosted.answers))]
    for file, answers in hosted.answers:
        lines.append(f"{file.path}@{file.offset:#x} {len(answers)}" if file.offset else f"{file.path} {len(answers)}")
        lines += [f"{slot} 0 {answer.name} {name}" for slot, (name, answer) in enumerate(answers)]
    return os.fsencode("\n".join(lines) + "\n")


def _json_report(hosted: HostedLink) -> bytes:
    from ldplugin.report.json_report import FORMAT

    fields = {
        "format": FORMAT,
        "output": hosted.command.output,
        "linker": hosted.command.linker,
        "claimed": hosted.claimed,
        "partitions": [],
        "diagnostics": [diagnostic._asdict() for diagnostic in hosted.diagnostics],
    }
    return json.dumps(fields).encode() + b"\n"


def _summary(hosted: HostedLink, plugins: list[PluginSpec], written: list[str]) -> str:
    returned = sum(event.name == "add_input_file" and event.result == "LDPS_OK" for event in hosted.trace)
    symbols = sum(len(answers) for _, answers in hosted.answers)
    lines = [
        f"hosted {', '.join(os.path.basename(plugin.name) for plugin in plugins)} by {hosted.command.linker}'s rules",
        f"{plural(len(hosted.claimed), 'file')} claimed, {plural(symbols, 'symbol')} resolved, "
        f"{plural(returned, 'object')} returned",
        *([f"wrote {', '.join(written)}"] if written else []),
    ]
    return "".join(line + "\n" for line in lines)
