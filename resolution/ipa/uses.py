"""What each node calls and refers to, as integers side by side.

The program is walked up to eight times, and changes little in between. To look at every edge again each time would be
to wait for memory. Any edit to a node's uses goes through a method that clears its `uses_at`.
"""

from typing import Final

from librt.vecs import append
from mypy_extensions import i64, u32

from resolution.callgraph import ADDRESS, Node, SymbolTable

# A use is a uid, and below it one of these. A node's last is followed by END.
END: Final = 0
CALLS: Final = 1
TAKES_ADDRESS: Final = 2
REFERS: Final = 3
KIND_BITS: Final = 2
KIND_MASK: Final = 3


def first_use(table: SymbolTable, node: Node) -> i64:
    """An index into `table.uses`."""
    if not node.uses_at:
        uses = table.uses
        node.uses_at = len(uses)
        for edge in node.callees:
            uses = append(uses, u32(edge.callee.uid << KIND_BITS | CALLS))
        for reference in node.references:
            kind: i64 = TAKES_ADDRESS if reference.use == ADDRESS else REFERS
            uses = append(uses, u32(reference.referred.uid << KIND_BITS | kind))
        table.uses = append(uses, END)
    return node.uses_at
