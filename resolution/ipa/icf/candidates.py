"""What folding is told by the reader, which alone can look into decls and bodies."""

from typing import TYPE_CHECKING, Final, final

from mypy_extensions import i64

if TYPE_CHECKING:
    from resolution.callgraph import Node

CANNOT_FORWARD: Final = -1


@final
class Candidate:
    """One of a group of symbols with equal contents. They behave alike if the symbols that they use do in turn."""

    def __init__(self, node: "Node", symbols: "list[Node]", takes_address: list[bool], moved_words: i64) -> None:
        self.node: Final = node
        self.symbols: Final = symbols  # in order of use
        self.takes_address: Final = takes_address  # for each of those
        self.moved_words: Final[i64] = moved_words  # by a wrapper that passed the arguments and the result on
        # For the congruence.
        self.group: i64 = 0
        self.targets: Final[list[Candidate]] = []  # the symbols that it uses, and for which one of their group would do
        self.users: Final[list[Candidate]] = []
