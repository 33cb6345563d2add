"""One hosted link: the hooks in their order, with the resolver between them."""

import os
import tempfile
from dataclasses import dataclass, field
from typing import Any, Final

from ldplugin.collector import collector_paused
from ldplugin.errors import UsageError
from ldplugin.gcc.symtab import read_ir_file
from ldplugin.host import child
from ldplugin.host.callbacks import Callbacks, LoadedPlugin, Offer
from ldplugin.host.final_link import FinalLink
from ldplugin.host.interface import Linker, OfferedFile, Tag
from ldplugin.host.overrides import apply_overrides
from ldplugin.host.process import PluginLostError, PluginProcess
from ldplugin.host.real_linker import linker_for
from ldplugin.host.settings import HostSettings, PluginSpec, plugins_of
from ldplugin.host.trace import Event
from ldplugin.inputs.command import LinkCommand
from ldplugin.inputs.elf import ElfFile
from ldplugin.inputs.files import Contents, read_file
from ldplugin.inputs.line import Line
from ldplugin.inputs.load import ResolvedLink, open_line, read_line
from ldplugin.inputs.reader import Reader
from resolution.diagnostics import UNDEFINED, Diagnostic, Severity
from resolution.resolver.inputs import FileKind, InputFile, opened
from resolution.resolver.link import Resolver
from resolution.resolver.policy import Search
from resolution.symbols import Resolution

_RESOLUTION_OPTION: Final = "-fresolution="
# Given one of these, LLVM's plugin ends the link by calling exit(0), and nothing is wrong.
_EXITING_OPTIONS: Final = ("emit-llvm", "emit-asm", "disable-output", "thinlto-index-only")
# Handles look like pointers, so that a stray small number is not taken for one.
_FIRST_HANDLE: Final = 0x10000
_HANDLE_STEP: Final = 0x10


@dataclass
class HostedLink:
    command: LinkCommand
    trace: list[Event]
    diagnostics: list[Diagnostic]
    claimed: list[str] = field(default_factory=list)
    # For each claimed file that joined the link, each symbol and its answer.
    answers: list[tuple[OfferedFile, list[tuple[str, Resolution]]]] = field(default_factory=list)
    resolution_file: bytes | None = None  # what a plugin wrote to the file that its -fresolution= names
    objects: list[bytes] = field(default_factory=list)  # what the plugins returned, unless it was linked
    resolved: ResolvedLink | None = None  # None if a plugin failed before the end of resolution
    paths: list[str] = field(default_factory=list)  # every file that was read
    linked: bool = False

    @property
    def failed(self) -> bool:
        fatal = (Severity.ERROR, Severity.WARNING) if self.command.fatal_warnings else (Severity.ERROR,)
        return any(found.severity in fatal for found in self.diagnostics)


def host_link(
    command: LinkCommand,
    plugins: list[PluginSpec] | None = None,
    settings: HostSettings | None = None,
    link: bool = False,
) -> HostedLink:
    """Runs the command's own plugins, or `plugins`. With `link`, the real linker then writes the command's output.

    A plugin that fails or misbehaves raises nothing: the result has diagnostics, and the trace so far.
    """
    plugins = plugins_of(command.options) if plugins is None else plugins
    settings = settings or HostSettings()
    if not plugins:
        raise UsageError("the command loads no plugin; link with -flto, or name one with -plugin")
    if link and command.hosted:
        raise UsageError("a program needs its start-up files; name them, or give the link as -- gcc OBJECTS...")
    linker = (settings.real_linker or linker_for(command)) if link else None
    with collector_paused(), tempfile.TemporaryDirectory(prefix="ltolink-", ignore_cleanup_errors=True) as scratch:
        return _Session(command, plugins, settings, scratch).run(linker)


class _StopError(Exception):
    """An error has been reported, and only cleanup is left to do."""


class _Session:
    def __init__(self, command: LinkCommand, specs: list[PluginSpec], settings: HostSettings, scratch: str) -> None:
        self._command = command
        self._settings = settings
        self._scratch = scratch
        self._specs = [self._as_passed(spec) for spec in specs]
        self._tags = settings.tags(command.linker)
        self._plugins = [LoadedPlugin(number, spec) for number, spec in enumerate(self._specs)]
        wrapped = [value for name, value in command.options if name == "wrap"]
        self._callbacks = Callbacks(settings, self._tags, self._plugins[0], wrapped)
        self._result = HostedLink(command, self._callbacks.trace, self._callbacks.diagnostics)
        self._reader = Reader(self._claim, in_link_order=True)
        self._claimed: dict[InputFile, Offer] = {}
        self._claiming = True
        self._returned: dict[str, Offer | None] = {}
        self._process: PluginProcess | None = None

    def _as_passed(self, spec: PluginSpec) -> PluginSpec:
        options = spec.options
        if self._command.linker == "bfd":  # it searches the libraries again by itself, so it withholds these
            options = [word for word in options if not word.startswith(("-pass-through=", "--pass-through="))]
        if self._command.driver is not None:  # one that was only asked for its command removes no temporary file
            ours = _RESOLUTION_OPTION + os.path.join(self._scratch, "plugin.res")
            options = [ours if word.startswith(_RESOLUTION_OPTION) else word for word in options]
        return spec._replace(options=options)

    def run(self, linker: str | None) -> HostedLink:
        line = open_line(self._command, self._command.linker, self._reader)
        try:
            try:
                self._start()
                self._link(line, linker)
            except _StopError:
                pass
            self._each("cleanup")
            if not self._result.failed:
                self._callbacks.check_released()
        except PluginLostError as lost:
            options = self._callbacks.plugin.spec.options
            expected = self._callbacks.hook == "all_symbols_read" and any(
                o.startswith(_EXITING_OPTIONS) for o in options
            )
            if not (expected and lost.status == 0):
                self._callbacks.report(lost.code, lost.what, lost.detail)
        finally:
            if self._process is not None:
                self._process.close()
        self._result.claimed = [file.name for file in self._claimed]
        self._result.paths = self._command.response_files + self._reader.paths
        return self._result

    def _start(self) -> None:
        command = self._command

        def linker_of(call: child.Call, spec: PluginSpec) -> Linker:
            options = spec.options if Tag.OPTION in self._tags else []
            return Linker(call, self._tags, options, command.output, command.output_kind)

        environment = command.driver.environment if command.driver else {}
        self._process = PluginProcess(self._specs, linker_of, self._scratch, environment)
        self._each("onload")

    def _each(self, hook: str, offer: Offer | None = None) -> None:
        for plugin in self._plugins:
            if hook in plugin.hooks:
                self._hook(plugin, hook, offer)

    def _hook(self, plugin: LoadedPlugin, hook: str, offer: Offer | None = None) -> bool:
        assert self._process is not None
        callbacks = self._callbacks
        callbacks.plugin, callbacks.hook, callbacks.offer = plugin, hook, offer
        event = Event(plugin.name, hook, True, self._shown_arguments(plugin, hook, offer))
        callbacks.trace.append(event)
        reported = len(callbacks.diagnostics)
        request = plugin.number, hook, (offer.file,) if offer else ()
        outcome, value = self._process.run(request, callbacks.serve, self._settings.time_limit(hook))
        if outcome == child.UNLOADABLE:
            raise value
        if outcome == child.FAILED:
            raise PluginLostError("plugin-failed", "failed", value)
        if outcome == child.BAD_STATUS:
            event.result = value
            # GNU ld, too, lets a failed cleanup pass.
            severity = Severity.WARNING if hook == "cleanup" else Severity.ERROR
            callbacks.report("plugin-failed", f"returned {value}", severity=severity)
        else:
            event.result = ("claimed" if value else "not claimed") if hook == "claim_file" else "LDPS_OK"
            if hook == "claim_file" and offer is not None and offer.symbols and not value:
                callbacks.report("plugin-protocol", "added symbols, but did not claim the file")
        if hook != "cleanup" and any(found.severity is Severity.ERROR for found in callbacks.diagnostics[reported:]):
            raise _StopError
        return bool(value)

    def _shown_arguments(self, plugin: LoadedPlugin, hook: str, offer: Offer | None) -> dict[str, Any]:
        if offer is None:
            return {"options": plugin.spec.options} if hook == "onload" else {}
        shown = {"file": offer.file.name, "offset": offer.file.offset, "size": offer.file.size}
        return shown | ({"known_used": offer.file.known_used} if hook == "claim_file" and plugin.claims_by_v2 else {})

    def _new_offer(self, contents: Contents, elf: ElfFile | None) -> Offer:
        handle = _FIRST_HANDLE + _HANDLE_STEP * len(self._callbacks.offers)
        file = OfferedFile(
            handle, contents.name, contents.path, contents.offset, contents.size, self._reader.known_used
        )
        offer = self._callbacks.offers[handle] = Offer(file, elf)
        return offer

    def _claim(self, contents: Contents, elf: ElfFile | None) -> InputFile | None:
        if not self._claiming:
            return self._after_claims(contents, elf)
        offer = self._new_offer(contents, elf)
        for plugin in self._plugins:
            if "claim_file" in plugin.hooks and self._hook(plugin, "claim_file", offer):
                offer.owner = plugin
                offer.input.get_symbols_v3 = plugin.api_level > 0
                self._claimed[offer.input] = offer
                return offer.input
        return None

    def _after_claims(self, contents: Contents, elf: ElfFile | None) -> InputFile | None:
        """It is too late for more IR, so a member that holds some is only marked as that, and never pulled."""
        if contents.path in self._returned:
            self._returned[contents.path] = self._new_offer(contents, elf)
            return None
        if elf is None:
            return InputFile(contents.name, FileKind.IR)
        ir = read_ir_file(elf, contents.path, contents.offset) if self._claimed else None
        return ir.input if ir else None

    def _link(self, line: Line, linker: str | None) -> None:
        result, added = self._result, self._callbacks.added
        resolver = read_line(line)
        self._claiming = False
        if resolver.reached_plugin:
            self._answer(resolver)
        self._returned = dict.fromkeys(added[Tag.ADD_INPUT_FILE])
        items = line.added(list(self._returned), added[Tag.ADD_INPUT_LIBRARY], added[Tag.SET_EXTRA_LIBRARY_PATH])
        items = [opened(item) for item in items]
        for offer in self._returned.values():
            if offer is not None:
                self._each("new_input", offer)
        resolver.finish(items)
        resolved = result.resolved = ResolvedLink(resolver, [], self._command.response_files + self._reader.paths)
        found = resolved.diagnostics + resolved.undefined_diagnostics({})
        if linker is None:
            result.diagnostics += found
            result.objects = [read_file(path) for path in self._returned]
            return
        # The real linker has the last word, except on what it cannot see: the IR.
        result.diagnostics += [problem for problem in found if self._claimed and problem.code != UNDEFINED]
        if not result.failed:
            result.linked, said = FinalLink(self._command, line, self._reader, resolver, self._scratch).run(
                linker, added
            )
            explanations = [] if result.linked else [problem for problem in found if problem not in result.diagnostics]
            result.diagnostics += said + explanations

    def _answer(self, resolver: Resolver) -> None:
        for file, answers in resolver.answers.items():
            if file in resolver.table.bindings or file in resolver.loader.inspected:
                self._claimed[file].answers = list(answers)
        used = [offer for offer in self._claimed.values() if offer.answers is not None]
        self._result.diagnostics += apply_overrides(used, self._settings.overrides)
        self._result.answers = [
            (
                offer.file,
                list(zip((symbol.spelling for symbol in offer.input.symbols), offer.answers or [], strict=True)),
            )
            for offer in used
        ]
        stuck = any(offer.answers is None and not offer.input.get_symbols_v3 for offer in self._claimed.values())
        if stuck and resolver.policy.search is not Search.IN_PLACE:
            self._start_again(used)
        files = [
            word.removeprefix(_RESOLUTION_OPTION)
            for spec in self._specs
            for word in spec.options
            if word.startswith(_RESOLUTION_OPTION)
        ]
        try:
            self._each("all_symbols_read")
        finally:
            if used and files and os.path.isfile(files[-1]):
                self._result.resolution_file = read_file(files[-1]) or None

    def _start_again(self, used: list[Offer]) -> None:
        """Below API level 1 a plugin may not cope with a claimed file being left out. mold then starts afresh."""
        assert self._process is not None
        self._process.close()
        self._start()
        for offer in used:
            assert offer.owner is not None
            offer.symbols, offer.held, offer.input = [], 0, InputFile(offer.file.name, FileKind.IR)
            self._hook(offer.owner, "claim_file", offer)
