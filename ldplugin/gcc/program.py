"""Reads GCC's LTO objects into one program: merged trees, and a symbol table with one prevailing node per symbol."""

from typing import Final, final

from librt.vecs import vec
from mypy_extensions import u32

from ldplugin.errors import CorruptInputError, UnsupportedInputError
from ldplugin.gcc import shapes
from ldplugin.gcc.decls import read_decls
from ldplugin.gcc.node_format import streamed
from ldplugin.gcc.node_reader import NodeReader, read_references
from ldplugin.gcc.profile import merge_profiles
from ldplugin.gcc.release import MAJORS, Release
from ldplugin.gcc.stream import InputStream, MalformedError
from ldplugin.gcc.summaries import ProfileSummary, add_histogram, read_asms, read_profile_summary
from ldplugin.gcc.symtab import IrFile
from ldplugin.gcc.trees import TEXT
from ldplugin.gcc.unit import Reading, SectionReader, Unit, split_section, split_simple, units_of
from ldplugin.inputs.files import decode_name
from ldplugin.workers import Workers
from resolution.callgraph import INITIALIZER_IN_BODY, Node, SymbolTable
from resolution.diagnostics import some
from resolution.ipa.prevailing import alias_cycle

_FILES_NAMED_PER_VERSION: Final = 20


def load_units(files: list[IrFile]) -> list[Unit]:
    """The units of the claimed files, each with the linker's resolutions for its symbols."""
    units: list[Unit] = []
    for file in files:
        resolutions = {f"{unit_id:x}": by_slot for unit_id, by_slot in file.resolutions().items()}
        for unit in units_of(file.elf):
            unit.resolutions = resolutions.get(unit.id, unit.resolutions)
            units.append(unit)
    return units


@final
class Program:
    """Construction merges the trees. Then come `read_nodes`, the choice of prevailing nodes, and `read_calls`."""

    def __init__(self, units: list[Unit], workers: Workers | None = None) -> None:
        for index, unit in enumerate(units):
            unit.index = index
        self.units: Final = units
        self.unit_names: Final = [unit.name for unit in units]
        self.release: Final = Release(_common_major(units))
        self.sections: Final = SectionReader()
        self.merger: Final = read_decls(units, self.release, self.sections, Workers() if workers is None else workers)
        self.trees: Final = self.merger.trees
        self.table: Final = SymbolTable()
        self.nodes: Final = NodeReader(self.trees, self.table)
        self.profile = ProfileSummary()
        self._profiles: Final[list[ProfileSummary]] = []
        self._call_streams: Final[list[InputStream]] = []

    def read_nodes(self) -> None:
        for unit in self.units:
            with Reading(unit, "symbol_nodes") as reading:
                stream = reading.open(split_simple(unit, self.sections.summary(unit, "symbol_nodes")))
                self._profiles.append(read_profile_summary(unit, stream, self.release))
                self.nodes.read_nodes(unit, stream)
                self._call_streams.append(stream)
            if "asm" in unit.summaries:
                self._read_asms(unit)

    def _read_asms(self, unit: Unit) -> None:
        with Reading(unit, "asm") as reading:
            main, strings = split_section(unit, self.sections.summary(unit, "asm"), 2, (0, 1))
            for asm in read_asms(unit, reading.open(main), strings, self.merger):
                self.table.add_asm(asm)

    def read_calls(self) -> None:
        """And references, of the nodes that have not given way to another."""
        time_by_count: dict[int, int] = {}
        for unit, stream, profile in zip(self.units, self._call_streams, self._profiles, strict=True):
            with Reading(unit, "symbol_nodes") as reading:
                reading.stream = stream
                self.nodes.read_calls(unit, stream)
            with Reading(unit, "refs") as reading:
                read_references(unit, reading.open(split_simple(unit, self.sections.summary(unit, "refs"))))
                cycle = alias_cycle(unit.encoder)
                if cycle:
                    raise MalformedError(f"'{cycle[-1].name}' is an alias of itself")
            if unit.is_ltrans:
                continue
            if profile.runs and "profile" in unit.summaries:
                with Reading(unit, "profile") as reading:
                    add_histogram(
                        reading.open(split_simple(unit, self.sections.summary(unit, "profile"))), time_by_count
                    )
            self._check_bodies(unit)
        self._call_streams.clear()
        self.profile = merge_profiles(self.units, self._profiles, time_by_count)
        self.table.profile_runs, self.table.hot_threshold = self.profile.runs, self.profile.hot_threshold

    def _check_bodies(self, unit: Unit) -> None:
        for node in unit.encoder:
            if node.prevailing is None and needs_body(node) and not streamed(node).has_body():
                raise CorruptInputError(unit.name, f"damaged LTO data: the body of '{node.name}' is missing")

    def body_count(self) -> int:
        return sum([unit.bodies.size for unit in self.units])

    def record_renamings(self, renamed: dict[Node, str]) -> None:
        for unit in self.units:
            unit.renamed = {}
        for node, name in renamed.items():
            if node.origin is not None:
                self.units[node.unit].renamed[name] = node.name

    def languages(self) -> set[str]:
        """As the units name them: `GNU C17`, `GNU C++17`, `GNU Fortran2008`."""
        trees = self.trees
        roots = [tree for tree in range(trees.count) if trees.kind(tree) == shapes.UNIT_DECL]
        return {decode_name(trees.texts[trees.get(tree, TEXT)]) for tree in roots}

    def find_label_tables(self) -> None:
        """Sets `label_owner` on the static variables of functions that hold addresses of labels, as in `&&label`."""
        trees = self.trees
        for node in self.table.nodes:
            if node.is_function or node.made_from is not None or not node.definition or node.alias:
                continue
            origin = streamed(node)
            context = trees.reference(origin.decl, shapes.DECL_CONTEXT)
            if trees.kind(context) == shapes.FUNCTION_DECL and self._mentions_label(node):
                owners = [user.referring for user in node.referring if user.referring.decl_uid == context]
                node.label_owner = owners[0] if owners else None

    def _mentions_label(self, variable: Node) -> bool:
        trees = self.trees
        origin = streamed(variable)
        in_body = variable.initializer == INITIALIZER_IN_BODY
        pending = list(origin.unit.body_state(origin.decl) if in_body else vec[u32]([u32(trees.initial(origin.decl))]))
        while pending:
            tree = int(pending.pop())
            kind = trees.kind(tree)
            if kind == shapes.LABEL_DECL:
                return True
            if kind == shapes.CONSTRUCTOR or kind == shapes.EXPRESSION:
                operands = [trees.reference(tree, place) for place in range(1, trees.reference_count(tree))]
                pending += [u32(operand) for operand in operands if operand < tree]
        return False


def needs_body(node: Node) -> bool:
    """Whether the node's definition is in a section of its own."""
    return node.definition and not node.alias and (node.is_function or node.initializer == INITIALIZER_IN_BODY)


def _common_major(units: list[Unit]) -> int:
    """GCC reads only bytecode of its very own version, minor number included."""
    by_version: dict[tuple[int, int], list[str]] = {}
    for unit in units:
        by_version.setdefault(unit.version, []).append(unit.name)
        if unit.elf.machine != units[0].elf.machine or unit.elf.is64 != units[0].elf.is64:
            raise UnsupportedInputError(unit.name, f"it is for another target than {units[0].name}")
    if len(by_version) > 1:
        rarest = min(by_version.values(), key=len)
        listing = "; ".join([f"{major}.{minor} in {_some(names)}" for (major, minor), names in by_version.items()])
        raise UnsupportedInputError(rarest[0], f"LTO bytecode versions are mixed, so recompile with one GCC: {listing}")
    major, minor = units[0].version
    if major not in MAJORS:
        names = by_version[major, minor]
        raise UnsupportedInputError(
            _some(names), f"LTO bytecode {major}.{minor} is not supported; use GCC {MAJORS[0]} to {MAJORS[-1]}"
        )
    return major


def _some(names: list[str]) -> str:
    return some(list(dict.fromkeys(names)), _FILES_NAMED_PER_VERSION)
