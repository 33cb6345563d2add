"""What `dump` asks of a translation unit, whatever its format."""

from typing import NamedTuple

from ldplugin.inputs.elf import ElfFile
from resolution.callgraph import Node
from resolution.walkers.code import Body, Location, Operand


class Section(NamedTuple):
    name: str
    size: int  # as stored


class Field(NamedTuple):
    declaration: str
    bit_offset: int | None
    bits: int | None


class NamedType(NamedTuple):
    declaration: str
    bits: int | None
    location: Location | None
    fields: list[Field]


class DeclState(NamedTuple):
    owner: str  # a symbol's name; empty for the unit's own state
    entries: list[tuple[str, str]]  # each a kind and its text


class Module:
    """A format overrides what it has. `name` is `a.o` or `lib.a(m.o)`, and `producer` says what made it."""

    has_ir = True

    def __init__(self, name: str, producer: str) -> None:
        self.name = name
        self.producer = producer

    def __repr__(self) -> str:
        return f"<{self.name}: {self.producer}>"

    def sections(self) -> list[Section]:
        return []

    def options(self) -> list[str]:
        return []

    def nodes(self) -> list[Node]:
        return []

    def is_in_other_partition(self, node: Node) -> bool:
        return False

    def decl_states(self) -> list[DeclState]:
        return []

    def types(self) -> list[NamedType]:
        return []

    def decl(self, node: Node) -> Operand | None:
        return None

    def declaration(self, node: Node) -> str:
        return node.name

    def location(self, node: Node) -> Location | None:
        return None

    def body(self, node: Node) -> Body | None:
        return None

    def initializer(self, node: Node) -> Operand | None:
        return None


class OrdinaryObject(Module):
    has_ir = False

    def __init__(self, elf: ElfFile) -> None:
        super().__init__(elf.name, "no LTO data")
        self._elf = elf

    def sections(self) -> list[Section]:
        return elf_sections(self._elf)


def elf_sections(elf: ElfFile) -> list[Section]:
    return [Section(elf.section_name(index), elf.section_size(index)) for index in range(1, elf.section_count)]
