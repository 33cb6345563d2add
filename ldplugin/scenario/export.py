"""A real link as a scenario, for a bug report that holds no code and no folder names."""

import os
from collections.abc import Iterable
from dataclasses import replace
from typing import Final, cast

from ldplugin.errors import LtolinkError
from ldplugin.inputs.files import decode_name, decode_text, read_file
from ldplugin.report.text import printable
from ldplugin.result import Link
from ldplugin.scenario.export_symbols import SymbolExporter, unique
from ldplugin.scenario.model import AnyFile, Archive, Library, Linker, Object, Scenario, Script
from ldplugin.scenario.toml import format_scenario
from ldplugin.scenario.validation import validate
from resolution.checks.asm_symbols import defined_by_asm
from resolution.partition.parameters import PARAMETER_NAMES
from resolution.resolver import inputs
from resolution.resolver.inputs import FileKind, InputFile, Item

# The options that bear on resolution wherever they stand. The line's items account for the others.
_KEPT_OPTIONS: Final = """
    undefined require-defined undefined-glob entry wrap init fini shared pie no-pie relocatable export-dynamic
    no-export-dynamic dynamic-list-data dynamic-list-cpp-new dynamic-list-cpp-typeinfo export-dynamic-symbol
    allow-multiple-definition no-allow-multiple-definition no-undefined allow-shlib-undefined no-allow-shlib-undefined
    unresolved-symbols warn-unresolved-symbols error-unresolved-symbols ignore-unresolved-symbol gc-sections
    no-gc-sections fatal-warnings no-fatal-warnings
"""
_WORDS: Final = {True: "the same", False: "other"}
_LIST_OPTIONS: Final = ("version-script", "dynamic-list", "export-dynamic-symbol-list")


def export_scenario(link: Link) -> str:
    """The TOML text. It opens with a comment on how far replaying it gives this link's answers."""
    scenario = _with_partitioning(link, link.scenario or _Exporter(link).scenario())
    return f"# Exported by ltolink. {_replay(link, scenario)}\n{format_scenario(scenario)}"


def _with_partitioning(link: Link, scenario: Scenario) -> Scenario:
    if link.partitioning is None:
        return scenario
    algorithm, values = link.partitioning.algorithm, link.partitioning.parameters._asdict()
    params = {name: values[field] for name, field in PARAMETER_NAMES.items()}
    return replace(scenario, partition=None if algorithm == "custom" else algorithm, params=params)


def _replay(link: Link, scenario: Scenario) -> str:
    from ldplugin.api import parse_command, run_link

    try:
        again = run_link(parse_command([]), plan=link.plan is not None, scenario=validate(scenario, "the scenario"))
    except LtolinkError as error:
        return f"Replaying it fails: {printable(str(error)).splitlines()[0]}"
    verdicts = {"resolutions": _resolutions(link) == _resolutions(again)}
    if link.plan is not None:
        verdicts["partitions"] = _partitions(link) == _partitions(again)
    return f"Replayed, it gives {' and '.join(f'{_WORDS[same]} {what}' for what, same in verdicts.items())}."


def _resolutions(link: Link) -> list[tuple[str, int]]:
    resolver = link.resolved.resolver
    files = [file for file in resolver.files if file in resolver.answers]
    pairs = [pair for file in files for pair in zip(file.symbols, resolver.answers[file], strict=True)]
    return sorted((printable(symbol.name), answer) for symbol, answer in pairs)


def _partitions(link: Link) -> list[tuple[int, list[str]]]:
    parts = link.plan.partitions if link.plan else []
    return [
        (part.size, sorted(printable(node.name) for node in part.members if node.is_real_symbol())) for part in parts
    ]


class _Exporter:
    def __init__(self, link: Link) -> None:
        self._link = link
        self._resolver = link.resolved.resolver
        self._line: list[str] = []
        self._scripts: list[Script] = []
        self._taken: set[str] = set()
        self._names: dict[str, str] = {}  # of the libraries: in the scenario, by that in the link
        self._objects: dict[str, InputFile] = {}  # by name in the scenario
        self._libraries: dict[str, InputFile] = {}
        self._archives: dict[str, tuple[inputs.Archive, dict[int, str]]] = {}

    def scenario(self) -> Scenario:
        self._add_options()
        self._add_items(self._resolver.items)
        objects = dict(self._objects)
        for name, (archive, members) in self._archives.items():
            objects |= {
                f"{name}({member})": file for number, member in members.items() if (file := archive.member(number))
            }
        symbols = SymbolExporter(self._link, objects)

        def describe(name: str, path: str) -> Object:
            return Object(name, symbols.of_object(path), lto=objects[path].kind is FileKind.IR)

        files: list[AnyFile] = [describe(name, name) for name in self._objects]
        for name, (archive, members) in self._archives.items():
            kept = [describe(member, f"{name}({member})") for member in members.values()]
            files.append(Archive(name, kept, indexed=archive.index is not None))
        wanted = self._wanted_names(objects.values())
        for name, file in self._libraries.items():
            entries = symbols.of_table(symbol for symbol in file.symbols if symbol.name.partition("@")[0] in wanted)
            soname = printable(os.path.basename(file.soname))
            needed = [printable(os.path.basename(path)) for path in file.needed]
            files.append(Library(name, entries, soname=None if soname == name else soname, needed=needed))
        if made := symbols.made_by_lto():
            files.append(made)
            self._line.append(made.name)
        major = self._link.graph.options.gcc_major if self._link.graph else 0
        has_v3 = all(file.get_symbols_v3 for file in self._resolver.answers)
        command = self._link.command
        assumes_start_up = command.lacks_start_up and command.hosted == self._link.resolved.hosted
        return Scenario(
            [*files, *self._scripts],
            line=self._line,
            linker=cast(Linker, command.linker),
            hosted=None if assumes_start_up else False,
            gcc=major or (13 if has_v3 else 12),
        )

    def _wanted_names(self, objects: Iterable[InputFile]) -> set[str]:
        """Of a library's thousands of symbols, only those that something else names can matter."""
        names = {symbol.name for file in objects for symbol in file.symbols}
        names |= {symbol.name for file in self._libraries.values() for symbol in file.symbols if symbol.is_reference}
        names |= {name for name, symbol in self._resolver.symbols.items() if symbol.demand or symbol.used_by_assignment}
        return {name.partition("@")[0] for name in names | set(self._resolver.options.wrapped)}

    def _name(self, path: str) -> str:
        return unique(printable(os.path.basename(path)).replace(":", "_").lstrip("-@") or "file", self._taken)

    def _add_script(self, path: str, text: str) -> str:
        self._scripts.append(Script(self._name(path), printable(text.replace("\r", ""))))
        return self._scripts[-1].name

    def _add_options(self) -> None:
        kept = _KEPT_OPTIONS.split()
        for name, value in self._link.command.options:
            if name in kept:
                self._line.append(printable(f"--{name}={value}" if value else f"--{name}"))
            elif name == "z":
                self._line += ["-z", value]
            elif name in _LIST_OPTIONS:
                paths = [path for path in self._link.resolved.paths if path.endswith(os.sep + value)]
                path = value if os.path.exists(value) or not paths else paths[0]
                self._line.append(f"--{name}={self._add_script(path, decode_text(path, read_file(path)))}")
        for asm in self._link.graph.table.asms if self._link.graph else []:
            self._line += [
                printable(f"--ignore-unresolved-symbol={name}")
                for name in sorted(defined_by_asm(decode_name(asm.text)))
            ]
        options = self._resolver.options
        if not options.default_script:
            lines = [f'ENTRY("{options.script_entry}")'] if options.script_entry else []
            lines += [f'EXTERN("{found.name}")' for found in options.requests if found.demand is inputs.Demand.EXTERN]
            self._line += ["-T", self._add_script("main.ld", "\n".join(lines))]

    def _add_items(self, items: list[Item]) -> None:
        for item in items:
            if isinstance(item, inputs.Group):
                self._line.append("--start-group")
                self._add_items(item.items)
                self._line.append("--end-group")
            elif isinstance(item, InputFile):
                self._add_object(item)
            elif isinstance(item, inputs.Deferred):
                self._add_object(item.file())
            elif isinstance(item, inputs.Library):
                name = self._shared_name(item.file.name)
                self._libraries[name] = item.file
                self._line += ["--as-needed", name, "--no-as-needed"] if item.as_needed else [name]
            elif isinstance(item, inputs.Archive):
                self._add_archive(item)
            elif isinstance(item, inputs.Request):
                self._line.append(self._add_script("extern.ld", f'EXTERN("{item.name}")'))
            elif item.from_option:
                self._line.append(f"--defsym={item.name}={_expression(item.value)}")
            else:
                self._line.append(self._add_script("assignment.ld", _assignment(item)))

    def _add_object(self, file: InputFile) -> None:
        self._line.append(self._name(file.name))
        self._objects[self._line[-1]] = file

    def _shared_name(self, path: str) -> str:
        """A library may be on the line more than once."""
        if path not in self._names:
            self._names[path] = self._name(path)
        return self._names[path]

    def _add_archive(self, archive: inputs.Archive) -> None:
        """With the members that were extracted, and those that define a name of the link and yet were not."""
        if archive.start_lib:
            self._line.append("--start-lib")
            self._add_items([file for number in range(len(archive.member_names)) if (file := archive.member(number))])
            self._line.append("--end-lib")
            return
        name = self._name(archive.name)  # at each place on the line it gives other members
        index = archive.index or archive.true_index()
        numbers = {pull.number for pull in self._resolver.extractions if pull.archive is archive}
        named = (self._resolver.symbols.get(symbol) for symbol in index.names)
        numbers |= {
            number for symbol, number in zip(named, index.members, strict=True) if symbol and symbol.named_by_object
        }
        taken: set[str] = set()
        members = {}
        for number in sorted(numbers):
            if archive.member(number) is not None:
                member = archive.member_names[number].removeprefix(f"{archive.name}(").removesuffix(")")
                members[number] = unique(printable(os.path.basename(member)).replace(":", "_"), taken)
        self._archives[name] = archive, members
        self._line += [f"--exclude-libs={name}"] if archive.excluded else []
        self._line += ["--whole-archive", name, "--no-whole-archive"] if archive.whole else [name]


def _expression(value: inputs.Expression) -> str:
    """One that looks up the same symbols. Its value is of no account."""
    terms = [f'"{name}"' for name in value.names]
    for choice in value.choices:
        terms.append(f'(DEFINED("{choice.name}") ? {_expression(choice.if_defined)} : {_expression(choice.otherwise)})')
    terms += ["SIZEOF_HEADERS"] if value.needs_layout else []
    return " + ".join(terms + (["0"] if value.computed or not terms else []))


def _assignment(item: inputs.Assignment) -> str:
    text = f'"{item.name}" = {_expression(item.value)}'
    wrapper = "_".join(word for word, wanted in (("PROVIDE", item.provide), ("HIDDEN", item.hidden)) if wanted)
    text = f"{wrapper}({text});" if wrapper else f"{text};"
    return f"SECTIONS {{ {text} }}" if item.in_sections else text
