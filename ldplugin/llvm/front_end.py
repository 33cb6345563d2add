"""From LLVM's IR to the analysed callgraph, the merged structs and ThinLTO's imports."""

from functools import cached_property

from ldplugin.errors import UsageError
from ldplugin.inputs.command import LinkCommand
from ldplugin.inputs.files import encode_name
from ldplugin.inputs.load import ResolvedLink
from ldplugin.llvm.bitstream import Decoding
from ldplugin.llvm.graph import GraphBuilder
from ldplugin.llvm.resolutions import llvm_resolutions
from ldplugin.report.text import plural
from ldplugin.result import Link
from resolution.callgraph import Node
from resolution.diagnostics import some
from resolution.graph import Graph
from resolution.ipa.options import WpaOptions
from resolution.ipa.reachability import record_keepers, remove_unreachable
from resolution.llvm.code import Function
from resolution.llvm.ir import FUNCTION, THIN, Call, Global, Module
from resolution.llvm.structs import MergedStruct, merge_structs, struct_mismatches
from resolution.llvm.thin import Import, Limits, ThinLink
from resolution.symbols import OutputKind
from resolution.walkers.code import Location

_FILES_NAMED = 3


class LlvmProgram:
    """The LLVM IR of a link."""

    def __init__(self, resolved: ResolvedLink) -> None:
        # An old plugin is also told of members that the link left out, but passes over them.
        self.files = [file for file in resolved.bitcode_files if file.input in resolved.resolver.table.bindings]
        self.flags = llvm_resolutions(resolved.resolver, self.files)
        self.builder = GraphBuilder()
        self.structs: list[MergedStruct] = []
        self.imports: dict[Module, list[Import]] = {}  # for each ThinLTO module

    @cached_property
    def modules(self) -> list[Module]:
        return [unit.module for file in self.files for unit in file.units()]

    @property
    def major(self) -> int:
        """The newest release that wrote any of the files. Text does not tell, and counts as 0."""
        return max((file.major for file in self.files), default=0)

    def body(self, node: Node) -> Function | None:
        unit, value = self.builder.values[node]
        return unit.body(value) if value.kind == FUNCTION and value.defined else None

    def location(self, node: Node) -> Location | None:
        unit, value = self.builder.values[node]
        return unit.location(value) if value.kind == FUNCTION and value.defined else None

    def import_records(self) -> list[dict[str, str]]:
        return [
            {
                "module": module.name,
                "source": value.module.name,
                "symbol": value.symbol_name,
                "kind": "function" if value.is_code else "variable",
                "user": user.symbol_name,
            }
            for module, imports in self.imports.items()
            for value, user in imports
        ]


def program_of(link: Link) -> LlvmProgram:
    if not isinstance(link.bitcode, LlvmProgram):
        link.bitcode = LlvmProgram(link.resolved)
    return link.bitcode


def read_graph(link: Link) -> None:
    timed, kind = link.timings.of, link.command.output_kind
    program = program_of(link)
    builder = program.builder
    with timed("read modules"):
        for file in program.files:
            with Decoding(file.name):
                file.require_elf()
                builder.add_file(file, program.flags[file.input], link.resolved.resolver.table.comdats)
    names = some(builder.unit_names, _FILES_NAMED)
    with timed("merge structs"), Decoding(names):
        program.structs = merge_structs(program.modules)
        link.diagnostics += struct_mismatches(program.structs)
    with timed("build callgraph"), Decoding(names):
        builder.link()
        options = WpaOptions(shared_library=kind is OutputKind.DYN, incremental=kind is OutputKind.REL)
        remove_unreachable(builder.table, options, before_inlining=False)
        record_keepers(builder.table)
        link.graph = Graph(builder.table, builder.unit_names, options)
    link.remarks.append("Sizes are IR instructions before inlining. The partitions are ltolink's plan, not LLVM's.")
    if any(module.summary == THIN for module in program.modules):
        with timed("predict imports"):
            _add_profiled_calls(program.modules)
            limits = _limits(link.command)
            program.imports = ThinLink(program.modules, builder.view, limits).imports()
        imports = [taken.value for own in program.imports.values() for taken in own]
        functions = sum(value.is_code for value in imports)
        link.remarks.append(
            f"ThinLTO compiles {plural(len(program.imports), 'module')} one by one, into which it will import "
            f"{plural(functions, 'function')} and {plural(len(imports) - functions, 'variable')}."
        )


def _limits(command: LinkCommand) -> Limits:
    """From `-mllvm -import-instr-limit=N` and its kin."""
    settings: dict[str, float] = {}
    for option, word in command.options:
        name, _, value = word.lstrip("-").partition("=")
        field = name.removeprefix("import-").replace("-", "_")
        if option in ("mllvm", "plugin-opt") and name.startswith("import-") and field in Limits._fields:
            if not (value.isascii() and value.replace(".", "", 1).isdecimal() and len(value) < 12):
                raise UsageError(f"{word}: expected a number")
            settings[field] = float(value)
    return Limits(**settings)


def _add_profiled_calls(modules: list[Module]) -> None:
    """A profile names the targets of indirect calls by GUID, and they are imported like any callee."""
    callers = [value for module in modules for value in module.globals if value.profiled_calls]
    if not callers:
        return
    from hashlib import md5

    by_guid: dict[int, Global] = {}
    for module in modules:
        for value in module.globals:
            # A local's name follows that of its source, after a separator that has changed between releases.
            for prefix in (f"{module.source};", f"{module.source}:") if value.is_local else ("",):
                name = encode_name(prefix + value.symbol_name)
                by_guid[int.from_bytes(md5(name, usedforsecurity=False).digest()[:8], "little")] = value
    for caller in callers:
        caller.calls += [Call(by_guid[guid], hotness) for guid, hotness in caller.profiled_calls if guid in by_guid]
