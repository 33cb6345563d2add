"""A folded function that must keep its address: it passes its arguments on to the original, and returns the result."""

from mypy_extensions import i64

from resolution.callgraph import NO_EDGES, Node, SymbolTable
from resolution.ipa.calls import first_verdict
from resolution.ipa.icf.candidates import Candidate
from resolution.ipa.inline.summary import NO_SUMMARY, PASSED_ON, Argument, Parameter
from resolution.ipa.made_functions import CALL_SIZE, EMPTY_FUNCTION_SIZE, summarize_calls


def wrapper_size(member: Candidate) -> i64:
    return EMPTY_FUNCTION_SIZE + CALL_SIZE + member.moved_words


def make_wrapper(table: SymbolTable, member: Candidate, original: Node) -> None:
    """Those who call it directly need no wrapper."""
    node = member.node
    node.remove_uses()
    for name in node.with_aliases():
        callers, name.callers = name.callers, NO_EDGES
        for edge in reversed(callers):
            edge.callee = name if edge.caller.thunk else original
            edge.callee.add_caller(edge)
    call = node.call(original)
    call.statement, call.inline_failed = 1, first_verdict(original)
    node.size = wrapper_size(member)
    if node.summary is NO_SUMMARY:
        return
    parameters = [Parameter(each.type, 1, False) for each in node.summary.parameters]
    summarize_calls(table, node, member.moved_words)
    node.summary.inlinable, node.summary.parameters = not node.uninlinable, parameters
    call.arguments = [_passed_on(index) for index in range(len(parameters))]


def _passed_on(parameter: i64) -> Argument:
    argument = Argument()
    argument.kind, argument.parameter, argument.pointee_preserved = PASSED_ON, parameter, True
    return argument
