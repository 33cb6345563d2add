"""The inliner's three phases: `flatten`, small functions, and functions that vanish if all their calls are inlined."""

from resolution.callgraph import Edge, Fate, Node, SymbolTable
from resolution.fetching import CALLERS, SUMMARIES, fetched
from resolution.ipa.calls import first_verdict, is_recursive
from resolution.ipa.frequencies import callers_first
from resolution.ipa.inline import verdicts
from resolution.ipa.inline.growth import call_count
from resolution.ipa.inline.legality import refuse
from resolution.ipa.inline.small_functions import SmallFunctions
from resolution.ipa.inline.summary import NO_SUMMARY
from resolution.ipa.inline.transform import Inliner
from resolution.ipa.options import WpaOptions
from resolution.ipa.reachability import remove_unreachable


def inline_functions(table: SymbolTable, options: WpaOptions) -> None:
    inliner = Inliner(table, options)
    _prepare(table)
    if any(node.flatten for node in table.nodes):
        for node in reversed(callers_first(table)):
            if node.flatten and node.summary is not NO_SUMMARY and node.fate is None:
                _flatten(inliner, node, {node})
                inliner.estimator.update(node)
    SmallFunctions(inliner).run()
    remove_unreachable(table, options, before_inlining=False)
    for node in table.nodes:
        if node.may_have_aliases:
            _note_names(node)

    for cold_too in (False, True):  # hot calls get the room first
        nodes = [node for node in reversed(table.nodes) if node.inlined_to is None or node.indirect_calls]
        for node in fetched(nodes, CALLERS | SUMMARIES):
            if node.fate is None and node.definition:
                _inline_if_it_vanishes(inliner, node, cold_too)
    remove_unreachable(table, options, before_inlining=False)
    for node in table.nodes:
        original = node.clone_of
        if original is not None and original.fate is not None:
            original.fate, original.analyzed = Fate.INLINED, False
            original.remove_uses()


def _note_names(node: Node) -> None:
    if node.summary is not NO_SUMMARY and node.inlined_to is None:
        node.summary.names = node.with_aliases()


def _prepare(table: SymbolTable) -> None:
    for node in table.nodes:
        _note_names(node)
        for edge in node.callees:
            if not verdicts.is_final(edge.inline_failed) or edge.inline_failed == verdicts.NO_BODY:
                edge.inline_failed = first_verdict(edge.callee)


def _flatten(inliner: Inliner, node: Node, enclosing: set[Node]) -> None:
    legality = inliner.legality
    for edge in node.callees[::-1]:
        callee = edge.callee.ultimate_alias_target().original()
        if edge.inline_failed == verdicts.UNREACHABLE:
            continue
        if not edge.inlined:
            if not legality.is_possible(edge) or not legality.fits(edge):
                continue
            if callee in enclosing:
                refuse(edge, verdicts.RECURSIVE)
                continue
            if not legality.is_supported(edge):
                continue
            inliner.inline(edge, False)
        _flatten(inliner, edge.callee, enclosing | {callee})
    inliner.new_calls.clear()


def _inline_if_it_vanishes(inliner: Inliner, node: Node, cold_too: bool) -> None:
    if node.options.level and node.options.inline_called_once:
        _drop_useless_guesses(inliner, node)
        if node.inlined_to is None and _vanishes_if_inlined(inliner, node, cold_too):
            _inline_everywhere(inliner, node)


def _drop_useless_guesses(inliner: Inliner, node: Node) -> None:
    if not node.indirect_calls:
        return
    for edge in reversed(node.callees):
        if edge.speculative and not edge.inlined and not inliner.heuristics.is_useful_guess(edge, False):
            inliner.editor.drop_guess(edge)
            inliner.estimator.update(node.outermost())


def _vanishes_if_inlined(inliner: Inliner, node: Node, cold_too: bool) -> bool:
    if not node.summary.inlinable or inliner.heuristics.growth.is_positive(node, None, 0):
        return False
    wanted = False
    for name in node.summary.names:
        for edge in reversed(name.callers):
            if not _may_take_whole(inliner, edge):
                return False
            wanted = wanted or cold_too or inliner.estimator.frequencies.is_hot(edge)
    return wanted


def _may_take_whole(inliner: Inliner, edge: Edge) -> bool:
    if not edge.caller.options.inline_called_once or not _is_allowed(inliner, edge):
        return False
    if inliner.major < 12:
        return True
    if edge.loop_depth > inliner.options.called_once_loop_depth:
        return refuse(edge, verdicts.CALLED_ONCE_LOOP_DEPTH)
    size = inliner.estimator.size_after(edge.caller.outermost(), edge)
    return size <= inliner.options.called_once_insns or refuse(edge, verdicts.CALLED_ONCE_INSNS)


def _is_allowed(inliner: Inliner, edge: Edge) -> bool:
    legality = inliner.legality
    return legality.is_possible(edge) and not is_recursive(edge) and legality.fits(edge) and legality.is_supported(edge)


def _inline_everywhere(inliner: Inliner, node: Node) -> None:
    calls_left = call_count(node)  # inlining may find new ones without end
    for name in node.summary.names:
        changed: dict[Node, None] = {}
        while name.callers and calls_left >= 0 and _is_allowed(inliner, name.callers[-1]):
            edge = name.callers[-1]
            changed[edge.caller.outermost()] = None
            inliner.inline(edge, False)
            calls_left -= 1
        for outer in changed:
            inliner.estimator.update(outer, False)
