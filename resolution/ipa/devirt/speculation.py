"""GCC's `devirt` pass: a hot indirect call with one likely target gets a test for that target and a direct call."""

from resolution.callgraph import Edge, Node, SymbolTable
from resolution.ipa.calls import CallEditor
from resolution.ipa.devirt.targets import is_worth_guessing, likely_targets
from resolution.ipa.inline.estimates import Estimator
from resolution.ipa.inline.summary import CallTarget
from resolution.ipa.options import WpaOptions


def guess_targets(table: SymbolTable, options: WpaOptions) -> bool:
    """Returns whether any call has stopped keeping its possible targets alive."""
    dropped = False
    editor, estimator = CallEditor(table, options), Estimator(table, options)
    for node in reversed(table.nodes):
        if not node.indirect_calls or not node.options.devirtualize:
            continue
        calls = len(node.callees)
        for edge in reversed(node.indirect_calls):
            hot = estimator.frequencies.is_hot(edge)
            likely = _likely(table, edge, options)
            if hot and not edge.speculative:
                for number, callee in enumerate([each for each in likely if is_worth_guessing(each, options)]):
                    editor.add_guess(edge, callee, len(likely), number)
            if edge.target.class_type is not None and (hot or options.gcc_major < 16):
                dropped = _drop_hopeless_class(edge, options) or dropped
        if len(node.callees) > calls:
            estimator.update(node)
    return dropped


def _likely(table: SymbolTable, edge: Edge, options: WpaOptions) -> list[Node]:
    target, own = edge.target, edge.caller.options
    if target.class_type is None or table.hierarchy is None:
        return [target.usual_function] if target.usual_function is not None and own.speculate_stored else []
    if not own.speculate:
        return []
    likely = likely_targets(table.hierarchy.targets(target.class_type, target.slot, target.context, True, options))
    return likely if len(likely) <= (options.max_devirt_targets if options.gcc_major >= 16 else 1) else []


def _drop_hopeless_class(edge: Edge, options: WpaOptions) -> bool:
    """If inlining can teach us nothing about the object, the call no longer keeps its possible targets alive."""
    old = edge.target
    hopeless = old.parameter < 0 or not (old.unmodified or edge.caller.options.speculate)
    if hopeless and not options.ltrans_devirtualize:
        edge.target = CallTarget()
        edge.target.is_const, edge.target.is_pure = old.is_const, old.is_pure
    return edge.target is not old
