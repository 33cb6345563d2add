"""Gives all static constructors of one priority a single new caller, and likewise all destructors."""

from typing import Final

from resolution.callgraph import NO_UNIT, Node, SymbolTable

_EMPTY_FUNCTION_SIZE: Final = 3
_CALL_SIZE: Final = 1


def merge_constructors(table: SymbolTable) -> None:
    """Later units are constructed first, so that libraries are ready before their users, and destroyed last."""
    functions = sorted((node for node in table.nodes if node.definition and _is_cdtor(node)), key=_decl_order)
    constructors: dict[int, list[Node]] = {}
    destructors: dict[int, list[Node]] = {}
    for node in functions:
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
                made += 1


def _is_cdtor(node: Node) -> bool:
    return node.static_constructor or node.static_destructor


def _decl_order(node: Node) -> int:
    return node.decl_uid


def _take_over(caller: Node, callees: list[Node], constructs: bool, priority: int) -> None:
    caller.definition = caller.analyzed = caller.uninlinable = True
    caller.static_constructor, caller.static_destructor = constructs, not constructs
    caller.init_priority = caller.fini_priority = priority
    caller.size = _EMPTY_FUNCTION_SIZE + _CALL_SIZE * len(callees)
    caller.visibility_reason = "it is static"
    for statement, callee in enumerate(callees, 1):
        caller.call(callee).statement = statement
        if constructs:
            callee.static_constructor = False
        else:
            callee.static_destructor = False
