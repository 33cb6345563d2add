"""The dominator walker: depth first over a dominator tree, with work on the way down and on the way up."""

from __future__ import annotations

from collections.abc import Callable, Container
from typing import Any, NamedTuple

from resolution.dominators import DominatorTree
from resolution.walkers.code import Block
from resolution.walkers.statements import OnOperand, OnStatement, Walk

OnBlock = Callable[[Any, Walk], object]


class Visit(NamedTuple):
    """What to do at a block, in this order. Only the blocks of a body have statements."""

    before: OnBlock | None = None
    on_statement: OnStatement | None = None
    on_operand: OnOperand | None = None
    after: OnBlock | None = None
    backward: bool = False


def walk_dominators(
    tree: DominatorTree[Any],
    down: Visit | None = None,
    up: Visit | None = None,
    *,
    local: Callable[[Any], object] | None = None,
    interesting: Container[Any] | None = None,
    once: bool = False,
) -> Any:
    """Does `down` before a block's children and `up` after them. Returns what a callback gave to `Walk.stop`.

    `local` makes a block's data, which is on `walk.stack` until the block is left. A block that is not `interesting`
    gets neither data nor callbacks, but its children may.
    """
    walk = Walk(once)
    pending = [(root, False) for root in tree.roots[::-1]]
    while pending and not walk.stopped:
        block, leaving = pending.pop()
        if leaving:
            _visit(block, up, walk)
            walk.stack.pop()
            continue
        if interesting is None or block in interesting:
            walk.stack.append(None if local is None else local(block))
            pending.append((block, True))
            if _visit(block, down, walk):
                continue
        pending += [(child, False) for child in tree.children(block)[::-1]]
    return walk.result


def _visit(block: Any, visit: Visit | None, walk: Walk) -> bool:
    """Whether a callback asked to skip the children."""
    if visit is None:
        return False
    walk.block = block if isinstance(block, Block) else None
    skipped = _notify(visit.before, block, walk)
    if visit.on_statement is not None or visit.on_operand is not None:
        if not isinstance(block, Block):
            raise TypeError(f"{block!r} is not a block, so it has no statements to walk")
        walk.over_block(block, visit.on_statement, visit.on_operand, visit.backward)
    return _notify(visit.after, block, walk) or skipped


def _notify(callback: OnBlock | None, block: Any, walk: Walk) -> bool:
    if callback is not None and not walk.stopped:
        callback(block, walk)
    return walk.take_skip()
