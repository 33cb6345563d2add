"""Takes a scenario through the passes that real files take: the resolver, symbol merging and whole-program analysis."""

import os
from collections.abc import Iterable
from dataclasses import replace
from typing import Final, cast

from ldplugin.errors import UsageError
from ldplugin.gcc.symtab import FIRST_RELEASE_WITH_V3
from ldplugin.inputs.command import LinkCommand
from ldplugin.inputs.load import ResolvedLink
from ldplugin.inputs.options import INPUT, parse_options
from ldplugin.inputs.script import parse_script
from ldplugin.inputs.script_lexer import Lexer
from ldplugin.inputs.settings import link_options
from ldplugin.inputs.walk import State, check_options, is_excluded, walk_line
from ldplugin.result import Link, Timings
from ldplugin.scenario.graph import build_graph
from ldplugin.scenario.model import (
    Archive,
    Function,
    Library,
    Linker,
    Object,
    Scenario,
    Script,
    Undefined,
    objects_of,
    split_use,
    uses_of,
)
from ldplugin.scenario.toml import load_scenario
from ldplugin.scenario.validation import ScenarioError, validate
from resolution.resolver import inputs
from resolution.resolver.inputs import FileKind, InputFile, Item
from resolution.resolver.link import resolve
from resolution.symbols import OutputKind, SymbolKind, SymbolType, Visibility

_IN_PYTHON: Final = "scenario"
_KINDS: Final = {"global": SymbolKind.DEF, "weak": SymbolKind.WEAKDEF, "common": SymbolKind.COMMON}
_UNSUPPORTED: Final = ("just-symbols", "default-script", "format", "copy-dt-needed-entries")


def scenario_of(arguments: Iterable[object]) -> tuple[Scenario, list[str]]:
    """The scenario among the arguments of `link`, or the one that their files make up; and the other words."""
    words: list[str] = []
    files: dict[int, Object | Archive | Library | Script] = {}
    whole: list[Scenario] = []
    for argument in arguments:
        if isinstance(argument, Scenario):
            whole.append(argument)
        elif isinstance(argument, Object | Archive | Library | Script):
            files[id(argument)] = argument
            words.append(argument.name)
        elif isinstance(argument, str | os.PathLike):
            words.append(os.fspath(argument))
        else:
            raise UsageError(f"{argument!r:.60} is no path, option, described file or scenario")
    if not whole:
        return replace(validate(Scenario(list(files.values())), _IN_PYTHON), line=words), []
    if len(whole) > 1 or files:
        raise UsageError("a link takes one scenario, and no files beside it")
    return validate(whole[0], _IN_PYTHON), words


def described_link(given: LinkCommand, scenario: Scenario | None, path: str | None, linker: str | None) -> Link:
    """A link up to its analysed graph. The words of `given`, but for the path, follow the scenario's own."""
    if given.driver is not None or (scenario is not None and path is not None):
        raise UsageError(f"{path}: a scenario is a whole link, so give it alone, with at most a linker's options")
    timings = Timings()
    if scenario is None:
        assert path is not None
        with timings.of("read scenario"):
            scenario = load_scenario(path)
    words = list(scenario.line)
    if not any(name in (INPUT, "library") for name, _ in parse_options(words)):
        words += [file.name for file in scenario.files if not isinstance(file, Script)]
    words += [word for word in given.arguments if word != path]
    command = LinkCommand(words, linker or (None if given.has("fuse-ld") else scenario.linker), None, [])
    if scenario.hosted is False:
        command.take_literally()
    elif scenario.hosted:
        command.hosted = True
    with timings.of("resolve symbols"):
        line = _Line(scenario, command, path or _IN_PYTHON)
        resolver = resolve(line.items, line.options)
        link = Link(command, ResolvedLink(resolver, [], [*given.response_files, *([path] if path else [])]), timings)
    link.scenario = replace(scenario, line=words, linker=cast(Linker, command.linker))
    if resolver.reached_plugin:
        build_graph(link, scenario)
    return link


class _Line:
    """The resolver's items and options, as `inputs.line.Line` makes them from real files."""

    def __init__(self, scenario: Scenario, command: LinkCommand, source: str) -> None:
        self._scenario = scenario
        self._command = command
        self._source = source
        self._files = {file.name: file for file in scenario.files}
        self._objects = objects_of(scenario)
        self._libraries: dict[str, InputFile] = {}
        check_options(command, command.linker)
        for name, _ in command.options:
            if name in _UNSUPPORTED:
                raise ScenarioError(source, f"a scenario cannot use --{name}")
        self.options = link_options(command, command.linker, self._lexer)
        self.items: list[Item] = []
        try:
            walk_line(command, self.options, self.items, self._bring)
        except UsageError as error:
            raise ScenarioError(source, str(error)) from None

    def _bring(self, position: int, name: str, value: str, state: State) -> list[Item]:
        if name == "script":
            return self._script(value, main=True)
        return self._open(self._library(value, state) if name == "library" else value, state)

    def _library(self, name: str, state: State) -> str:
        static = state.static or self._command.output_kind is OutputKind.REL
        candidates = [name[1:]] if name.startswith(":") else [f"lib{name}.so", f"lib{name}.a"][static:]
        return next((candidate for candidate in candidates if candidate in self._files), f"-l{name}")

    def _open(self, name: str, state: State) -> list[Item]:
        file = self._files.get(name)
        if file is None:
            raise ScenarioError(self._source, f"the line names {name}, which is not described; real files cannot join")
        if isinstance(file, Script):
            return self._script(name, main=False)
        if isinstance(file, Object):
            return [self._input_file(name, file)]
        if isinstance(file, Library):
            if name not in self._libraries:
                library = self._libraries[name] = self._input_file(name, file)
                library.soname, library.needed = file.soname or name, list(file.needed)
            return [inputs.Library(self._libraries[name], state.as_needed)]
        archive = inputs.Archive.of(name, [self._input_file(f"{name}({part.name})", part) for part in file.members])
        archive.index = archive.index if file.indexed else None
        archive.whole = state.whole_archive
        archive.excluded = is_excluded(self._command, name)
        return [archive]

    def _input_file(self, name: str, described: Object | Library) -> InputFile:
        kind = FileKind.SHARED if isinstance(described, Library) else FileKind.IR if described.lto else FileKind.REGULAR
        file = InputFile(name, kind)
        file.get_symbols_v3 = self._scenario.gcc >= FIRST_RELEASE_WITH_V3
        used: dict[str, None] = {}
        for symbol in described.symbols:
            visibility = Visibility[symbol.visibility.upper()]
            if isinstance(symbol, Undefined):
                file.add(
                    symbol.name, SymbolKind.WEAKUNDEF if symbol.binding == "weak" else SymbolKind.UNDEF, visibility
                )
                continue
            used |= dict.fromkeys(uses_of(symbol))
            if symbol.binding != "local":
                binding = "weak" if symbol.comdat else symbol.binding  # as compilers emit comdat symbols
                type = SymbolType.FUNCTION if isinstance(symbol, Function) else SymbolType.VARIABLE
                file.add(symbol.name, _KINDS[binding], visibility, type, symbol.size, symbol.comdat or "")
        known = {symbol.name for symbol in described.symbols}
        for use in used:
            if use not in known and not split_use(use, self._objects)[0]:
                file.add(use, SymbolKind.UNDEF)
        return file

    def _lexer(self, name: str) -> Lexer:
        file = self._files.get(name)
        if not isinstance(file, Script):
            raise ScenarioError(self._source, f"the line names the script {name}, which is not described")
        return Lexer(name, file.text)

    def _script(self, name: str, main: bool) -> list[Item]:
        script = parse_script(self._lexer(name), lambda name, folders: None)
        items: list[Item] = [item for item in script.statements if isinstance(item, inputs.Assignment | inputs.Request)]
        if len(items) < len(script.statements) or script.startup:
            raise ScenarioError(self._source, f"script '{name}' names input files; put those on the line")
        options = self.options
        options.keeps += script.keeps
        options.discards += script.discards
        options.version_script.nodes += script.versions.nodes
        if main or self._command.linker != "bfd":
            options.script_entry = script.entry or options.script_entry
        if main:
            options.requests += [item for item in items if isinstance(item, inputs.Request)]
            options.default_script = options.default_script and script.inserts
        return items
