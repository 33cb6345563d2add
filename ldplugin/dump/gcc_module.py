"""GCC's units, as `dump` sees them."""

from functools import cached_property

from ldplugin.collector import collector_paused
from ldplugin.dump.module import DeclState, Field, Module, NamedType, Section, elf_sections
from ldplugin.gcc import shapes
from ldplugin.gcc.bodies.access import Bodies
from ldplugin.gcc.bodies.function import Function
from ldplugin.gcc.bodies.spelling import declare
from ldplugin.gcc.bodies.views import Decl, Tree, Type, view
from ldplugin.gcc.inliner_input import PassInput
from ldplugin.gcc.node_format import streamed
from ldplugin.gcc.program import Program
from ldplugin.gcc.unit import SECTION_PREFIX, Unit, units_of
from ldplugin.inputs.elf import ElfFile
from resolution.callgraph import Node
from resolution.walkers.code import Location


class _Batch:
    """Units of one compiler. They are read together, so that what they share is kept once, but are not linked."""

    def __init__(self) -> None:
        self.units: list[Unit] = []
        self.boundary: set[Node] = set()

    @cached_property
    def bodies(self) -> Bodies:
        with collector_paused():
            program = Program(self.units)
            program.read_nodes()
            program.read_calls()
            if not self.units[0].is_ltrans:
                PassInput(program).read_summaries()
            program.table.connect()
        if self.units[0].is_ltrans:
            self._find_boundary(program)
        return Bodies(program)

    def _find_boundary(self, program: Program) -> None:
        """An LTRANS file calls a symbol defined if any partition defines it."""
        for node in program.table.nodes:
            run = program.release.function_node if node.is_function else program.release.variable_node
            if streamed(node).flags & run.mask("in_other_partition"):
                self.boundary.add(node)
                node.definition = False


class GccReader:
    def __init__(self) -> None:
        self._batches: dict[object, _Batch] = {}

    def modules_of(self, elf: ElfFile) -> list[Module]:
        units = units_of(elf)
        modules: list[Module] = []
        for unit in units:
            batch = self._batches.setdefault((unit.version, elf.target, unit.is_ltrans), _Batch())
            batch.units.append(unit)
            modules.append(GccModule(unit, batch, len(units) == 1))
        return modules


class GccModule(Module):
    def __init__(self, unit: Unit, batch: _Batch, is_alone: bool) -> None:
        form = "LTRANS file" if unit.is_ltrans else "slim object" if unit.is_slim else "fat object"
        major, minor = unit.version
        super().__init__(unit.name if is_alone else f"{unit.name}[{unit.id}]", f"GCC LTO {major}.{minor}, {form}")
        self.unit = unit
        self._batch = batch
        self._is_alone = is_alone

    @property
    def bodies(self) -> Bodies:
        return self._batch.bodies

    def sections(self) -> list[Section]:
        own = (f".{self.unit.id}", f"{SECTION_PREFIX}.opts")
        return [section for section in elf_sections(self.unit.elf) if self._is_alone or section.name.endswith(own)]

    def options(self) -> list[str]:
        return self.unit.options

    def nodes(self) -> list[Node]:
        return self.bodies.program.units[self.unit.index].encoder

    def is_in_other_partition(self, node: Node) -> bool:
        return node in self._batch.boundary

    def decl_states(self) -> list[DeclState]:
        trees, unit = self.bodies.program.trees, self.unit
        states = [("", unit.global_state)]
        states += [(Decl(trees, decl).assembler_name, unit.body_state(decl)) for decl, _ in unit.body_states.items()]
        return [DeclState(owner, [_entry(view(trees, int(tree))) for tree in state]) for owner, state in states]

    def types(self) -> list[NamedType]:
        trees = self.bodies.program.trees
        found: dict[tuple[str, bool], list[NamedType]] = {}
        for tree in dict.fromkeys([int(tree) for tree in self.unit.slots]):
            described = _describe(Type(trees, tree)) if trees.kind(tree) in (shapes.TYPE, shapes.RECORD) else None
            if described is not None:
                alike = found.setdefault((described.declaration, described.bits is not None), [])
                alike += [] if described in alike else [described]
        # GCC streams an incomplete copy of each record that is pointed to, which tells nothing beside the whole one.
        return [
            described
            for (declaration, is_complete), alike in found.items()
            if is_complete or (declaration, True) not in found
            for described in alike
        ]

    def decl(self, node: Node) -> Decl:
        return self.bodies.decl(node)

    def declaration(self, node: Node) -> str:
        return self.decl(node).declaration

    def location(self, node: Node) -> Location | None:
        return self.decl(node).location

    def body(self, node: Node) -> Function | None:
        return self.bodies.body(node)

    def initializer(self, node: Node) -> Tree | None:
        return self.bodies.initializer(node)


def _entry(tree: Tree | None) -> tuple[str, str]:
    return ("null", "") if tree is None else (tree.code, tree.symbol_name() or str(tree))


def _describe(named: Type) -> NamedType | None:
    """Records, enums and typedefs. Pointers, arrays and qualified types are only spelled where they are used."""
    main = named.main_variant
    if named != main:
        decl = named.decl
        if decl is None or named.name == main.name or named.has("readonly") or named.has("volatile"):
            return None
        return NamedType(f"typedef {declare(main, named.qualified_name)}", named.bits, decl.location, [])
    if not named.is_record and named.code != "enumeral_type":
        return None
    fields = [Field(field.declaration, field.bit_offset, field.bits) for field in named.fields]
    declaration = f"{str(named).split()[0]} {named.full_name}" if named.odr_name else str(named)
    return NamedType(declaration, named.bits, named.location, fields)
