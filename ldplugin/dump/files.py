"""Opens files, and finds symbols in them by any of their names."""

import os
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from ldplugin.demangle import demangle
from ldplugin.dump.gcc_module import GccReader
from ldplugin.dump.module import Module, OrdinaryObject
from ldplugin.errors import CorruptInputError, UnsupportedInputError, UsageError
from ldplugin.inputs.archive import ArchiveFile, is_archive
from ldplugin.inputs.elf import ELF_MAGIC, ElfFile
from ldplugin.inputs.files import MAX_NESTING, Contents
from ldplugin.inputs.reader import holds_llvm_ir
from resolution.callgraph import Node
from resolution.diagnostics import some
from resolution.families import Families, Family
from resolution.walkers.code import Body, Location, Operand

_NAMES_SHOWN = 6


class Symbol(NamedTuple):
    """A node, with the module that can decode it."""

    module: Module
    node: Node

    @property
    def name(self) -> str:
        return self.node.name

    @property
    def decl(self) -> Operand | None:
        return self.module.decl(self.node)

    @property
    def location(self) -> Location | None:
        return self.module.location(self.node)

    def body(self) -> Body | None:
        return self.module.body(self.node)

    def initializer(self) -> Operand | None:
        return self.module.initializer(self.node)

    def __repr__(self) -> str:
        return f"<{self.name} in {self.module.name}>"


class Files:
    """The translation units of some files. Nothing is resolved: each has its own symbols, defined or not."""

    def __init__(self, modules: list[Module]) -> None:
        self.modules = modules

    def __repr__(self) -> str:
        return f"<files: {some([module.name for module in self.modules], _NAMES_SHOWN)}>"

    @cached_property
    def symbols(self) -> list[Symbol]:
        return [Symbol(module, node) for module in self.modules for node in module.nodes()]

    @cached_property
    def families(self) -> Families:
        return Families([symbol.node for symbol in self.symbols], demangle)

    def find(self, name: str) -> list[Symbol]:
        """The symbols of this assembler name. If it is a source name or a glob: all of the families that it names."""
        exact = [symbol for symbol in self.symbols if symbol.name == name]
        if exact and name.startswith("_Z"):
            return exact
        families: list[Family] = self.families.find(name)
        is_variant = exact and all(family.name != name for family in families)
        nodes = {node for family in families for node in family.nodes}
        return exact if is_variant else [symbol for symbol in self.symbols if symbol.node in nodes]

    def __getitem__(self, name: str) -> Symbol:
        """The one symbol that is meant: a definition before an alias or a declaration, and then the first."""
        found = [symbol for symbol in self.symbols if symbol.name == name] or self.find(name)
        if not found:
            raise UsageError(f"no symbol is named '{name}'")
        found = [symbol for symbol in found if symbol.node.has_body()] or found
        # Copies of one inline function are alike. Static functions of one name are not.
        distinct = {
            (symbol.name, None if symbol.node.comdat or not symbol.node.definition else symbol.module): symbol
            for symbol in found
        }
        if len(distinct) > 1:
            choices = [f"{symbol.name} in {symbol.module.name}" for symbol in distinct.values()]
            raise UsageError(f"'{name}' names several symbols: {some(choices, _NAMES_SHOWN)}")
        return found[0]

    def body(self, name: str) -> Body:
        """Of one function, or of the function that an alias stands for."""
        symbol = self[name]
        body = symbol.module.body(symbol.node.ultimate_alias_target())
        if body is None:
            cause = "is only declared" if symbol.node.is_function else "is a variable"
            raise UsageError(f"'{name}' {cause} in {symbol.module.name}, so it has no body")
        return body


def read_files(*paths: str | os.PathLike[str]) -> Files:
    """Objects, archives, LTRANS files and LLVM IR, in any mix. They are decoded when they are first asked about."""
    gcc = GccReader()
    modules: list[Module] = []
    for path in paths:
        for contents in _objects_in(Contents.of_file(os.fspath(path)), 0):
            elf = ElfFile(contents.name, contents) if contents.starts_with(ELF_MAGIC) else None
            found = _llvm_modules(contents, elf) if holds_llvm_ir(contents, elf) else []
            modules += found if found or elf is None else gcc.modules_of(elf) or [OrdinaryObject(elf)]
    return Files(modules)


def _llvm_modules(contents: Contents, elf: ElfFile | None) -> list[Module]:
    from ldplugin.dump.llvm_module import modules_of
    from ldplugin.llvm.files import read_llvm_file

    file = read_llvm_file(contents, elf)
    return [] if file is None else modules_of(file, elf)


def _objects_in(contents: Contents, depth: int) -> Iterator[Contents]:
    if is_archive(contents):
        if depth > MAX_NESTING:
            raise CorruptInputError(contents.name, "archives are nested too deeply")
        archive = ArchiveFile(contents)
        for number in range(len(archive.members)):
            yield from _objects_in(archive.contents(number), depth + 1)
    elif contents.starts_with(ELF_MAGIC) or holds_llvm_ir(contents, None):
        yield contents
    elif not depth:  # an archive may hold other files too
        raise UnsupportedInputError(
            contents.name, "not an object or an archive" if contents.size else "the file is empty"
        )
