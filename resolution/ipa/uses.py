"""What each node calls and refers to, as integers side by side.

The program is walked a dozen times, and changes little in between. To look at every edge again each time would be to
wait for memory. Any edit to a node's uses goes through a method that clears its `uses_at`.
"""

from typing import Final

from librt.vecs import append
from mypy_extensions import i64, u32

from resolution.callgraph import ADDRESS, Node, SymbolTable

# A use is a uid, and below it one of these. A node's calls come first, and its last use is followed by 0.
_CALLS: Final = 1
_TAKES_ADDRESS: Final = 2
_REFERS: Final = 3
_KIND_BITS: Final = 2
_KIND_MASK: Final = 3


def first_use(table: SymbolTable, node: Node) -> i64:
    """An index into `table.uses`."""
    if not node.uses_at:
        uses = table.uses
        node.uses_at = len(uses)
        for edge in node.callees:
            uses = append(uses, u32(edge.callee.uid << _KIND_BITS | _CALLS))
        for reference in node.references:
            kind: i64 = _TAKES_ADDRESS if reference.use == ADDRESS else _REFERS
            uses = append(uses, u32(reference.referred.uid << _KIND_BITS | kind))
        table.uses = append(uses, 0)
    return node.uses_at


def is_call(use: i64) -> bool:
    return use & _KIND_MASK == _CALLS


def takes_address(use: i64) -> bool:
    return use & _KIND_MASK == _TAKES_ADDRESS


def uid_of(use: i64) -> i64:
    return use >> _KIND_BITS
