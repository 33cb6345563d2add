"""What folding asks of the reader, which alone can look into decls and bodies."""

from typing import TYPE_CHECKING, Final, final

from mypy_extensions import i64

if TYPE_CHECKING:
    from resolution.callgraph import Node

CANNOT_FORWARD: Final = -1


@final
class Contents:
    """Two symbols behave alike if their spellings are equal, and the symbols that they use are alike in turn."""

    def __init__(self) -> None:
        self.spelling = b""
        self.symbols: Final[list[Node]] = []  # in order of use
        self.takes_address: Final[list[bool]] = []  # for each of those
        self.moved_words: i64 = CANNOT_FORWARD  # by a wrapper that passed its arguments and its result on

    def use(self, symbol: "Node", takes_address: bool) -> None:
        self.symbols.append(symbol)
        self.takes_address.append(takes_address)


class Comparer:
    """Its answers come in order of cost. Each is asked only of the symbols that the last left together."""

    def lookalikes(self) -> "list[list[Node]]":
        """The groups of symbols with one hash."""
        raise NotImplementedError

    def outline(self, node: "Node") -> bytes:
        """What must be equal, as far as it is known without the body."""
        raise NotImplementedError

    def contents(self, nodes: "list[Node]") -> list[Contents | None]:
        """None for one that is not to be folded."""
        raise NotImplementedError
