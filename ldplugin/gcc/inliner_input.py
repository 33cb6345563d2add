"""Reads what the inliner, the class hierarchy and folding need. Without inlining, only sizes are taken."""

from typing import Final, final

from ldplugin.gcc import shapes
from ldplugin.gcc.class_hierarchy import ClassReader
from ldplugin.gcc.icf.comparer import Comparer, Found
from ldplugin.gcc.inline_summaries import SummaryReader, read_sizes
from ldplugin.gcc.jump_functions import JumpFunctionReader
from ldplugin.gcc.program import Program
from ldplugin.gcc.scalars import Scalars
from ldplugin.gcc.stream import MalformedError
from ldplugin.gcc.summaries import open_summary
from ldplugin.gcc.unit import Reading, Unit
from resolution.callgraph import Fate, Node, SymbolTable
from resolution.ipa.devirt.targets import Hierarchy
from resolution.ipa.inline import verdicts


@final
class PassInput:
    """Its methods come after the calls are read, and before the symbols are merged. Neither needs the other."""

    def __init__(self, program: Program) -> None:
        self._units: Final = program.units
        self._merger: Final = program.merger
        self._nodes: Final = program.nodes
        self._table: Final = program.table
        self._sections: Final = program.sections
        self.folds: Final = any("icf" in unit.summaries for unit in program.units)

    def find_twins(self) -> list[list[Found]]:
        scalars = self._scalars()
        classes = self._classes(scalars)[0] if _has_virtual_calls(self._table) else None
        return Comparer(self._merger, self._sections, scalars, classes).find_groups(self._units, self._table)

    def read_summaries(self) -> None:
        table = self._table
        table.departures.extend(self._nodes.options.unmodelled())
        if table.profile_runs:
            table.depart("speculation on the profiled targets of indirect calls (-fprofile-use)")
        has_classes = _has_virtual_calls(table)
        table.has_summaries = has_classes or any(_may_be_inlined(node) for node in table.nodes)
        if table.has_summaries:
            self._read_in_full(has_classes)
            return
        for unit in self._units:
            with Reading(unit, "inline") as reading:
                read_sizes(unit, open_summary(reading, self._merger, self._sections))

    def _scalars(self) -> Scalars:
        return Scalars(self._merger.trees, self._table, self._units[0].elf)

    def _classes(self, scalars: Scalars) -> tuple[ClassReader, Hierarchy | None]:
        classes = ClassReader(self._merger, self._nodes, scalars, self._sections)
        with Reading(self._units[0], "decls"):
            return classes, classes.read_hierarchy()

    def _read_in_full(self, has_classes: bool) -> None:
        table, scalars = self._table, self._scalars()
        classes = None
        if has_classes:
            classes, table.hierarchy = self._classes(scalars)
        jump_functions, summaries = JumpFunctionReader(scalars, classes), SummaryReader(scalars, table.predicates)
        for unit in self._units:
            if "jmpfuncs" in unit.summaries:
                with Reading(unit, "jmpfuncs") as reading:
                    jump_functions.read(unit, open_summary(reading, self._merger, self._sections))
            with Reading(unit, "inline") as reading:
                summaries.read(unit, open_summary(reading, self._merger, self._sections))
                _complete(unit, scalars)
        jump_functions.finish()
        if not scalars.is_usual_machine:
            table.depart("devirtualisation and tests of constant arguments, on this target")
            table.hierarchy = None
        elif classes is not None and classes.gave_up:
            table.depart("devirtualisation, with types nested this deeply")
            table.hierarchy = None


def _may_be_inlined(node: Node) -> bool:
    return node.optimize and not node.uninlinable and node.has_body() and node.prevailing is None


def _has_virtual_calls(table: SymbolTable) -> bool:
    if not any(node.virtual for node in table.nodes):
        return False
    return any(len(node.indirect_calls) > 0 and node.options.devirtualize for node in table.nodes)


def _complete(unit: Unit, scalars: Scalars) -> None:
    for node in unit.encoder:
        if node.prevailing is not None or not node.is_function or not node.definition or node.alias:
            continue
        if not node.summary.body.cells:
            raise MalformedError(f"'{node.name}' has no summary")
        if node.thunk and node.callees:  # it has no options of its own
            target = node.callees[0].callee.ultimate_alias_target()
            node.options, node.semantics, node.target_options = target.options, target.semantics, target.target_options
        for edge in node.callees:
            if edge.callee.fate is Fate.MERGED and not _returns_alike(edge.callee, scalars):
                edge.inline_failed = verdicts.MISMATCHED_DECLARATIONS


def _returns_alike(declaration: Node, scalars: Scalars) -> bool:
    definition = declaration.prevailing
    if definition is None or definition.signature == declaration.signature or not definition.definition:
        return True
    trees = scalars.trees
    mine = trees.reference(declaration.signature, shapes.TREE_TYPE)
    return scalars.are_compatible(mine, trees.reference(definition.signature, shapes.TREE_TYPE))
