"""What the walkers know of a function: blocks, edges, statements and operands.

A reader subclasses `Operand`, `Statement` and `Body`, and answers the few questions that they ask.
"""

from __future__ import annotations

from typing import Final, NamedTuple, final

from mypy_extensions import mypyc_attr

from resolution.dominators import DominatorTree, dominators, post_dominators

# The role of an operand in its statement: a set of these.
ASSIGNED: Final = 1
VALUE_ONLY: Final = 2  # it must be a register or a constant, not a place in memory
CALLED: Final = 4
ADDRESSED: Final = 8  # the statement takes its address without saying so, as for a memory operand of `asm`
UNEVALUATED: Final = 16  # only a debugger will look at it


class Location(NamedTuple):
    file: str  # as it was given to the compiler
    line: int
    column: int
    directory: str = ""  # what a relative `file` is relative to

    def __str__(self) -> str:
        return f"{self.file}:{self.line}" + (f":{self.column}" if self.column else "")


@mypyc_attr(allow_interpreted_subclasses=True)
class Operand:
    """Operands are hashable, and equal if they are the same tree or value."""

    def parts(self, role: int) -> list[tuple[Operand, int]]:
        """The operands inside this one, each with its role, given this one's."""
        return []

    def accessed(self) -> Operand | None:
        """If this is a place in memory: the variable that holds it, or else the dereference that leads to it."""
        return None

    def addressed(self) -> Operand | None:
        """If this is an address: the outermost object that it points into."""
        return None

    def symbol_name(self) -> str:
        """The assembler name, if this is a function or a variable with static storage."""
        return ""


@mypyc_attr(allow_interpreted_subclasses=True)
class Statement:
    """An operand that is left out, such as the result of a call that has none, is None."""

    def __init__(self, kind: str, operands: list[Operand | None] | None = None) -> None:
        self.kind = kind
        self.operands: list[Operand | None] = [] if operands is None else operands
        self.location: Location | None = None

    def roles(self) -> list[tuple[Operand, int]]:
        """The operands with their roles: what is read comes before what is written."""
        return [(operand, VALUE_ONLY) for operand in self.operands if operand is not None]

    def __str__(self) -> str:
        return f"{self.kind} {', '.join([str(operand) for operand in self.operands])}".rstrip()

    def __repr__(self) -> str:
        return f"<{self.kind}: {self}>"


@final
class Block:
    def __init__(self, index: int, name: str = "") -> None:
        self.index = index
        self.name = name or f"bb{index}"
        self.phis: list[Statement] = []
        self.statements: list[Statement] = []
        self.successors: list[FlowEdge] = []
        self.predecessors: list[FlowEdge] = []
        self.count: int | None = None  # how often it runs, measured or guessed

    def connect(self, target: Block, flags: tuple[str, ...] = ()) -> FlowEdge:
        edge = FlowEdge(self, target, flags)
        self.successors.append(edge)
        target.predecessors.append(edge)
        return edge

    def targets(self) -> list[Block]:
        return [edge.target for edge in self.successors]

    def __repr__(self) -> str:
        return f"<{self.name}>"


@final
class FlowEdge:
    def __init__(self, source: Block, target: Block, flags: tuple[str, ...]) -> None:
        self.source = source
        self.target = target
        self.flags = flags
        self.probability: float | None = None

    def notes(self) -> list[str]:
        """For people. `executable` is left out, since it is only a pass's scratch mark."""
        notes = [flag for flag in self.flags if flag != "executable"]
        if self.probability is not None and len(self.source.successors) > 1:
            notes.append(f"{round(self.probability * 100)}%")
        return notes

    def __repr__(self) -> str:
        return f"<{' '.join([self.source.name, '->', self.target.name, *self.notes()])}>"


@mypyc_attr(allow_interpreted_subclasses=True)
class Body:
    """`blocks` is in the order of the code. It starts with the entry, and ends with an empty exit block."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.blocks: list[Block] = []

    @property
    def entry(self) -> Block:
        return self.blocks[0]

    @property
    def exit(self) -> Block:
        return self.blocks[-1]

    def statements(self) -> list[Statement]:
        """All of them, PHIs included."""
        return [statement for block in self.blocks for statement in block.phis + block.statements]

    def dominators(self) -> DominatorTree[Block]:
        return dominators([self.entry], _targets)

    def post_dominators(self) -> DominatorTree[Block]:
        return post_dominators(self.blocks, _targets, self.exit)

    def table_addresses(self) -> list[Operand]:
        """The symbols that its exception tables name, which no statement does."""
        return []

    def heading(self) -> str:
        return self.name

    def preamble(self) -> list[str]:
        """The lines that are shown before the first block."""
        return []

    def __str__(self) -> str:
        lines = [self.heading(), "{", *["  " + line for line in self.preamble()]]
        for block in self.blocks:
            if block.successors or block.statements:
                lines.append(f"{block.name}:")
                lines += [f"  {statement}" for statement in block.phis + block.statements]
                if block.successors:
                    lines.append("  -> " + ", ".join([_edge_text(edge) for edge in block.successors]))
        return "\n".join([*lines, "}"])

    def __repr__(self) -> str:
        return f"<body of {self.name}: {len(self.blocks)} blocks, {len(self.statements())} statements>"


def _targets(block: Block) -> list[Block]:
    return block.targets()


def _edge_text(edge: FlowEdge) -> str:
    notes = edge.notes()
    return edge.target.name + (f" ({' '.join(notes)})" if notes else "")
