"""Loads, stores and taken addresses, and from them the symbols that a body or an initializer uses."""

from __future__ import annotations

from typing import Any, NamedTuple

from resolution.walkers.code import ADDRESSED, CALLED, UNEVALUATED, Body, Operand, Statement
from resolution.walkers.statements import Code, OnOperand, Walk, walk_statements


def walk_memory(
    code: Code,
    on_load: OnOperand | None = None,
    on_store: OnOperand | None = None,
    on_address: OnOperand | None = None,
    on_call: OnOperand | None = None,
) -> Any:
    """Each callback gets the outermost object, `s` for `s.a[i]`; `walk.operand` is the whole operand.

    A direct call does not take its callee's address. `on_call` gets the function, or else the pointer that is called.
    """

    def visit(operand: Operand, walk: Walk) -> None:
        if walk.role & UNEVALUATED:
            walk.skip()
            return
        target = operand.addressed()
        if walk.role & CALLED:
            _notify(on_call, operand if target is None else target, walk)
        elif target is not None:
            _notify(on_address, target, walk)
        else:
            target = operand.accessed()
            if target is not None:
                _notify(on_store if walk.is_assigned else on_load, target, walk)
                if walk.role & ADDRESSED:
                    _notify(on_address, target, walk)

    return walk_statements(code, None, visit)


def _notify(callback: OnOperand | None, target: Operand, walk: Walk) -> None:
    walk.skip()
    if callback is not None and not walk.stopped:
        callback(target, walk)


class SymbolUse(NamedTuple):
    kind: str  # load, store, address or call
    symbol: Operand
    statement: Statement | None  # None in an initializer or an exception table


def symbol_uses(code: Code) -> list[SymbolUse]:
    """What the callgraph records: every use of a function, or of a variable with static storage."""
    uses: list[SymbolUse] = []

    def recorder(kind: str) -> OnOperand:
        def record(target: Operand, walk: Walk) -> None:
            if target.symbol_name():
                uses.append(SymbolUse(kind, target, walk.statement))

        return record

    walk_memory(code, recorder("load"), recorder("store"), recorder("address"), recorder("call"))
    if isinstance(code, Body):
        uses.extend([SymbolUse("address", symbol, None) for symbol in code.table_addresses()])
    return uses
