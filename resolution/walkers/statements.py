"""The statement walker: a callback for each statement, and one for each operand and the operands inside it."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Final, final

from resolution.walkers.code import ASSIGNED, VALUE_ONLY, Block, Body, Operand, Statement

_MAX_DEPTH: Final = 10_000  # only a damaged operand, which contains itself, gets here


@final
class Walk:
    """Every callback's second argument: it tells where the walk is, and steers it. A callback's result is unused."""

    def __init__(self, once: bool = False) -> None:
        self.block: Block | None = None
        self.statement: Statement | None = None
        self.operand: Operand | None = None
        self.role = 0
        self.stack: list[Any] = []  # in a dominator walk: the local data of each block from the root to this one
        self.stopped = False
        self.result: Any = None
        self._skipped = False
        self._seen: set[Operand] | None = set() if once else None
        self._replacement: list[Statement] | None = None

    @property
    def is_assigned(self) -> bool:
        return self.role & ASSIGNED != 0

    @property
    def must_be_value(self) -> bool:
        return self.role & VALUE_ONLY != 0

    @property
    def local(self) -> Any:
        return self.stack[-1]

    def skip(self) -> None:
        """Leaves out what is inside: a statement's operands, an operand's parts, or a block's children."""
        self._skipped = True

    def stop(self, result: Any = None) -> None:
        """Ends the walk, which returns `result`."""
        self.stopped = True
        self.result = result

    def replace(self, *statements: Statement) -> None:
        """Puts other statements in place of the current one. They are not walked, nor is the rest of the old one."""
        if self.statement is None:
            raise ValueError("the walk is not at a statement")
        self._replacement = list(statements)

    def remove(self) -> None:
        self.replace()

    def take_skip(self) -> bool:
        """For walkers: whether the last callback asked to skip."""
        skipped = self._skipped
        self._skipped = False
        return skipped

    def over_block(
        self, block: Block, on_statement: OnStatement | None, on_operand: OnOperand | None, backward: bool
    ) -> None:
        self.block = block
        for statements in (block.statements, block.phis) if backward else (block.phis, block.statements):
            self.over_statements(statements, on_statement, on_operand, backward)

    def over_statements(
        self,
        statements: list[Statement],
        on_statement: OnStatement | None,
        on_operand: OnOperand | None,
        backward: bool,
    ) -> None:
        index = len(statements) - 1 if backward else 0
        while 0 <= index < len(statements) and not self.stopped:
            statement = self.statement = statements[index]
            if on_statement is not None:
                on_statement(statement, self)
            if not self.take_skip() and on_operand is not None:
                self.over_operands(statement.roles(), on_operand)
            replacement = self._replacement
            if replacement is not None:
                statements[index : index + 1] = replacement
                self._replacement = None
            index += -1 if backward else 1 if replacement is None else len(replacement)
        self.statement = None

    def over_operands(self, operands: list[tuple[Operand, int]], on_operand: OnOperand) -> None:
        seen = self._seen
        levels = [operands[::-1]]
        while levels and not self.stopped and self._replacement is None:
            if not levels[-1]:
                levels.pop()
                continue
            operand, role = levels[-1].pop()
            if seen is not None:
                if operand in seen:
                    continue
                seen.add(operand)
            self.operand = operand
            self.role = role
            on_operand(operand, self)
            if not self.take_skip():
                levels.append(operand.parts(role)[::-1])
                if len(levels) > _MAX_DEPTH:
                    raise RecursionError("an operand contains itself")
        self.operand = None
        self.role = 0


OnStatement = Callable[[Statement, Walk], object]
OnOperand = Callable[[Operand, Walk], object]
Code = Body | Block | Statement | list[Statement] | Operand


def walk_statements(
    code: Code,
    on_statement: OnStatement | None = None,
    on_operand: OnOperand | None = None,
    *,
    once: bool = False,
    backward: bool = False,
) -> Any:
    """Returns what a callback gave to `Walk.stop`, or None. With `once`, no operand is visited twice."""
    walk = Walk(once)
    if isinstance(code, Body):
        for block in code.blocks[::-1] if backward else code.blocks:
            walk.over_block(block, on_statement, on_operand, backward)
    elif isinstance(code, Block):
        walk.over_block(code, on_statement, on_operand, backward)
    elif isinstance(code, Operand):
        if on_operand is not None:
            walk.over_operands([(code, 0)], on_operand)
    else:
        walk.over_statements([code] if isinstance(code, Statement) else code, on_statement, on_operand, backward)
    return walk.result
