"""Gives all static constructors of one priority a single new caller, and likewise all destructors."""

from resolution.callgraph import EXECUTED_ONCE, NO_UNIT, Node, SymbolTable
from resolution.ipa.counts import GUESSED_ENTRY_COUNT, GUESSED_LOCAL
from resolution.ipa.made_functions import CALL_SIZE, EMPTY_FUNCTION_SIZE, summarize_calls


def merge_constructors(table: SymbolTable) -> None:
    """Later units are constructed first, so that libraries are ready before their users, and destroyed last."""
    functions = sorted((node for node in table.nodes if node.definition and _is_cdtor(node)), key=_decl_order)
    constructors: dict[int, list[Node]] = {}
    destructors: dict[int, list[Node]] = {}
    for node in functions:
        node.disregard_limits = True
        if node.static_constructor:
            constructors.setdefault(node.init_priority, []).insert(0, node)
        if node.static_destructor:
            destructors.setdefault(node.fini_priority, []).append(node)

    made = 0
    for letter, by_priority in (("I", constructors), ("D", destructors)):
        for priority, callees in sorted(by_priority.items()):
            if len(callees) > 1:
                # The number appears twice: in the function's name, and as the suffix of any static's assembler name.
                caller = table.add(Node(f"_sub_{letter}_{priority:05}_{made}.{made}", True, NO_UNIT))
                _take_over(caller, callees, letter == "I", priority)
                caller.made_from = by_priority[min(by_priority)][0]  # it is compiled with this one's options
                if table.has_summaries:
                    _summarize(table, caller, caller.made_from)
                made += 1


def _is_cdtor(node: Node) -> bool:
    return node.static_constructor or node.static_destructor


def _decl_order(node: Node) -> int:
    return node.decl_uid


def _take_over(caller: Node, callees: list[Node], constructs: bool, priority: int) -> None:
    caller.definition = caller.analyzed = caller.uninlinable = True
    caller.static_constructor, caller.static_destructor = constructs, not constructs
    caller.frequency = EXECUTED_ONCE
    caller.only_called_at_startup, caller.only_called_at_exit = constructs, not constructs
    caller.init_priority = caller.fini_priority = priority
    caller.size = EMPTY_FUNCTION_SIZE + CALL_SIZE * len(callees)
    caller.visibility_reason = "it is static"
    for statement, callee in enumerate(callees, 1):
        caller.call(callee).statement = statement
        if constructs:
            callee.static_constructor = False
        else:
            callee.static_destructor = False


def _summarize(table: SymbolTable, caller: Node, model: Node) -> None:
    caller.options, caller.semantics, caller.target_options = model.options, model.semantics, model.target_options
    caller.optimize = model.optimize
    caller.count, caller.count_quality = GUESSED_ENTRY_COUNT, GUESSED_LOCAL
    summarize_calls(table, caller, 0)
