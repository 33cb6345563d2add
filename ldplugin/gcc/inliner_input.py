"""Reads what the inliner, the class hierarchy and folding need. Without inlining, only sizes are taken."""

from collections.abc import Callable
from typing import Final

from ldplugin.gcc import shapes
from ldplugin.gcc.class_hierarchy import ClassReader
from ldplugin.gcc.icf.comparer import Comparer, candidates_of
from ldplugin.gcc.inline_summaries import SummaryReader, read_sizes
from ldplugin.gcc.jump_functions import JumpFunctionReader
from ldplugin.gcc.node_reader import NodeReader
from ldplugin.gcc.scalars import Scalars
from ldplugin.gcc.stream import MalformedError
from ldplugin.gcc.summaries import open_summary
from ldplugin.gcc.tree_merge import TreeMerger
from ldplugin.gcc.unit import Reading, SectionReader, Unit
from ldplugin.workers import Workers
from resolution.callgraph import Fate, Node, SymbolTable
from resolution.ipa.icf.candidates import Candidate
from resolution.ipa.inline import verdicts

_NODES_FOR_A_WORKER: Final = 5000  # with fewer, comparing bodies takes less time than a fork costs


def read_inliner_input(
    units: list[Unit], merger: TreeMerger, nodes: NodeReader, sections: SectionReader, workers: Workers
) -> None:
    """After the calls, and before the symbols are merged."""
    table = nodes.table
    table.departures.extend(nodes.options.unmodelled())
    if table.profile_runs:
        table.depart("speculation on the profiled targets of indirect calls (-fprofile-use)")
    has_classes = _has_virtual_calls(table)
    table.has_summaries = has_classes or any(_may_be_inlined(node) for node in table.nodes)
    folds = any("icf" in unit.summaries for unit in units)
    if not table.has_summaries:
        for unit in units:
            with Reading(unit, "inline") as reading:
                read_sizes(unit, open_summary(reading, merger, sections))
        if not folds:
            return

    scalars = Scalars(merger.trees, table, units[0].elf)
    classes = ClassReader(merger, nodes, scalars, sections) if has_classes else None
    if classes is not None:
        with Reading(units[0], "decls"):
            table.hierarchy = classes.read_hierarchy()
    if folds:
        table.find_twins = _start_comparing(Comparer(merger, sections, scalars, classes), units, table, workers)
    if table.has_summaries:
        _read_summaries(units, merger, sections, table, scalars, classes)


def _start_comparing(
    comparer: Comparer, units: list[Unit], table: SymbolTable, workers: Workers
) -> Callable[[], list[list[Candidate]]]:
    if not workers.helpers_for(len(table.nodes), _NODES_FOR_A_WORKER):
        found = candidates_of(table, comparer.find_groups(units, table))
        return lambda: found
    result = workers.start(lambda: comparer.find_groups(units, table))

    def wait() -> list[list[Candidate]]:
        groups = result()
        return candidates_of(table, comparer.find_groups(units, table) if groups is None else groups)

    return wait


def _read_summaries(
    units: list[Unit],
    merger: TreeMerger,
    sections: SectionReader,
    table: SymbolTable,
    scalars: Scalars,
    classes: ClassReader | None,
) -> None:
    jump_functions, summaries = JumpFunctionReader(scalars, classes), SummaryReader(scalars, table.predicates)
    for unit in units:
        if "jmpfuncs" in unit.summaries:
            with Reading(unit, "jmpfuncs") as reading:
                jump_functions.read(unit, open_summary(reading, merger, sections))
        with Reading(unit, "inline") as reading:
            summaries.read(unit, open_summary(reading, merger, sections))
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
