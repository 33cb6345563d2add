"""Declarations that disagree between units: the types of symbols, and the layouts of types of one name."""

from typing import Final, final

from mypy_extensions import i64

from ldplugin.checks.type_compare import TypeComparer
from ldplugin.gcc import shapes
from ldplugin.gcc.program import Program
from ldplugin.gcc.trees import ALIGN, FLAGS
from resolution.callgraph import Node
from resolution.checks.subject import Subject
from resolution.diagnostics import Severity

_USER_ALIGN: Final[i64] = shapes.DECL_FLAGS.mask("user_align")


def severity_of(link_options: list[str], warning: str) -> Severity:
    """Of what GCC reports under `-W<warning>`: an error if the link command makes it one."""
    enabled, all_fatal = "-w" not in link_options, False
    fatal: bool | None = None
    for option in link_options:
        if option in (f"-W{warning}", f"-Wno-{warning}", f"-Werror={warning}"):
            enabled = option != f"-Wno-{warning}" and "-w" not in link_options
        if option in (f"-Werror={warning}", f"-Wno-error={warning}"):
            fatal = option.startswith("-Werror")
        elif option in ("-Werror", "-Wno-error"):
            all_fatal = option == "-Werror"
    return Severity.ERROR if enabled and (all_fatal if fatal is None else fatal) else Severity.WARNING


@final
class DeclarationCheck:
    def __init__(self, subject: Subject, program: Program, link_options: list[str]) -> None:
        self.subject: Final = subject
        self.program: Final = program
        self.trees: Final = program.trees
        self.types: Final = TypeComparer(program.trees, 64 if program.units[0].elf.is64 else 32)
        self.link_options: Final = link_options

    def run(self) -> None:
        if len(self.program.units) > 1:
            self._check_symbols()
            self._check_records()

    def _check_symbols(self) -> None:
        clashes: dict[Node, list[Node]] = {}
        for node in self.program.table.every_node:
            winner = node.prevailing
            if winner is not None and node.decl_uid != winner.decl_uid and not self._agree(winner, node):
                clashes.setdefault(winner, []).append(node)
        if clashes:
            from ldplugin.checks.mismatch_text import report_symbol

            for winner, nodes in clashes.items():
                warning = "odr" if winner.virtual else "lto-type-mismatch"
                report_symbol(self.subject, self.types, winner, nodes, severity_of(self.link_options, warning))

    def _agree(self, winner: Node, node: Node) -> bool:
        trees = self.trees
        flags, winner_flags = trees.get(node.decl_uid, FLAGS), trees.get(winner.decl_uid, FLAGS)
        if node.virtual and not node.is_function:  # a vtable
            return not (node.byte_size and winner.byte_size) or node.byte_size == winner.byte_size
        if (flags | winner_flags) & shapes.DECL_ARTIFICIAL or (node.builtin and winner.builtin):
            return True
        if flags & winner_flags & _USER_ALIGN and not node.is_function:  # noqa: SIM102
            if trees.get(winner.decl_uid, ALIGN) < trees.get(node.decl_uid, ALIGN):
                return False
        return self.types.agree(winner.signature, node.signature)

    def _check_records(self) -> None:
        """Equal types have been merged, so only a name that several trees share can hide a difference."""
        trees, types = self.trees, self.types
        first_of: dict[int, int] = {}
        classes: dict[int, list[int]] = {}  # by mangled name
        structs: dict[int, list[int]] = {}  # of C, by tag
        for tree in range(trees.preloaded + 1, trees.count):
            if trees.kind(tree) != shapes.RECORD or not trees.reference(tree, shapes.TYPE_SIZE):
                continue
            if types.main_variant(tree) != tree:
                continue
            name = trees.reference(tree, shapes.TYPE_NAME)
            is_tag = trees.kind(name) == shapes.IDENTIFIER
            name = name if is_tag else types.odr_name(tree)
            if not name:
                continue
            first = first_of.setdefault(name, tree)
            if first != tree and (
                types.bits(first) != types.bits(tree) or types.first_difference(first, tree, True) >= 0
            ):
                (structs if is_tag else classes).setdefault(name, [first]).append(tree)
        if classes:
            from ldplugin.checks.mismatch_text import report_class

            for variants in classes.values():
                one, other = variants[0], variants[1]
                units = [self._first_unit_with(one), self._first_unit_with(other)]
                report_class(self.subject, types, one, other, units, severity_of(self.link_options, "odr"))
        if structs:
            self._check_passed_structs(structs)

    def _first_unit_with(self, tree: i64) -> int:
        for unit in self.program.units:
            for slot in unit.slots:
                if i64(slot) == tree:
                    return unit.index
        return 0

    def _check_passed_structs(self, structs: dict[int, list[int]]) -> None:
        """C lets each unit have its own `struct s`, until a pointer to one goes from unit to unit."""
        tags_by_signature: dict[int, list[int]] = {}
        layouts_by_unit: dict[int, dict[int, int]] = {}
        for node in self.program.table.every_node:
            winner = node.prevailing
            if winner is None or not winner.definition or node.unit == winner.unit or node.definition:
                continue
            tags = tags_by_signature.get(node.signature)
            if tags is None:
                tags = tags_by_signature[node.signature] = self._tags_pointed_at(node.signature)
            for tag in tags:
                if tag not in structs:
                    continue
                for unit in (node.unit, winner.unit):
                    if unit not in layouts_by_unit:
                        layouts_by_unit[unit] = self._layouts(unit)
                one, other = layouts_by_unit[winner.unit].get(tag, 0), layouts_by_unit[node.unit].get(tag, 0)
                if not self.types.agree(one, other):
                    from ldplugin.checks.mismatch_text import report_struct

                    report_struct(self.subject, self.types, one, other, winner, node)
                    del structs[tag]

    def _tags_pointed_at(self, signature: i64) -> list[int]:
        trees, types = self.trees, self.types
        parts = [int(signature)]
        if trees.code_name(signature) == "function_type":
            parts = [trees.reference(signature, shapes.TREE_TYPE), *trees.parameter_types(signature)]
        pointers = [part for part in parts if trees.code_name(part) == "pointer_type"]
        targets = [types.main_variant(trees.reference(pointer, shapes.TREE_TYPE)) for pointer in pointers]
        return [trees.reference(target, shapes.TYPE_NAME) for target in targets if trees.kind(target) == shapes.RECORD]

    def _layouts(self, unit: int) -> dict[int, int]:
        """By tag, the complete structs that a unit declares at file scope."""
        trees = self.trees
        found: dict[int, int] = {}
        for slot in self.program.units[unit].slots:
            tree = i64(slot)
            if trees.kind(tree) == shapes.RECORD and trees.reference(tree, shapes.TYPE_SIZE):  # noqa: SIM102
                if trees.is_file_scope(trees.reference(tree, shapes.TYPE_CONTEXT)):
                    found.setdefault(trees.reference(tree, shapes.TYPE_NAME), tree)
        return found
