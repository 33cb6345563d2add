"""Values, instructions and bodies, in the form that the walkers know."""

from __future__ import annotations

from typing import Final, final

from resolution.callgraph import ADDRESS, LOAD, STORE
from resolution.llvm.ir import Call, Global, Ref, deeper
from resolution.walkers.code import ASSIGNED, CALLED, VALUE_ONLY, Block, Body, Operand, Statement

# Kinds of value. A constant expression has its opcode for a kind.
GLOBAL: Final = "global"
LOCAL: Final = "local"  # an argument, or the result of an instruction
SLOT: Final = "slot"  # the result of an `alloca`: the address of a local variable
LITERAL: Final = "literal"
AGGREGATE: Final = "aggregate"
MEMORY: Final = "memory"  # what a pointer points to, in a load or store
BLOCK_ADDRESS: Final = "blockaddress"

CALLS: Final = ("call", "invoke", "callbr")
_JUMPS: Final = ("ret", "br", "switch", "indirectbr", "resume", "unreachable", "catchret", "cleanupret")
TERMINATORS: Final = frozenset([*_JUMPS, "invoke", "callbr", "catchswitch"])
WITHOUT_RESULT: Final = frozenset([*_JUMPS, "store", "fence"])
_SAME_OBJECT: Final = ("getelementptr", "bitcast", "addrspacecast", "dso_local_equivalent", "no_cfi")
# How each instruction treats the memory behind its pointer: the pointer's position, and whether it reads and writes.
_ACCESSES: Final = {
    "load": (0, True, False),
    "store": (1, False, True),
    "atomicrmw": (0, True, True),
    "cmpxchg": (0, True, True),
}


@final
class Value(Operand):
    def __init__(self, kind: str, text: str = "", operands: list[Value] | None = None) -> None:
        self.kind = kind
        self.text = text
        self.operands: list[Value] = [] if operands is None else operands
        self.depth: int = deeper(max([operand.depth for operand in operands])) if operands else 0
        self.symbol: Global | None = None  # of a global; of a block address, the function

    @staticmethod
    def of(symbol: Global) -> Value:
        value = Value(GLOBAL, f"@{symbol.name}")
        value.symbol = symbol
        return value

    def base(self) -> Value:
        """Without the constant offsets and casts around it."""
        value = self
        while value.operands and value.kind in _SAME_OBJECT:
            value = value.operands[0]
        return value

    def inside(self) -> list[Value]:
        """The value and all that it is made of, each once."""
        found = [self]
        seen = {self}
        for value in found:
            for operand in value.operands:
                if operand not in seen:
                    seen.add(operand)
                    found.append(operand)
        return found

    def parts(self, role: int) -> list[tuple[Operand, int]]:
        return [(operand, VALUE_ONLY) for operand in self.operands]

    def accessed(self) -> Operand | None:
        return (self.operands[0].addressed() or self) if self.kind == MEMORY else None

    def addressed(self) -> Operand | None:
        base = self.base()
        return base if base.kind in (GLOBAL, SLOT) else None

    def symbol_name(self) -> str:
        symbol = self.symbol
        return symbol.symbol_name if symbol is not None and self.kind == GLOBAL and not symbol.is_intrinsic else ""

    def __str__(self) -> str:
        if self.text:
            return self.text
        inner = ", ".join([str(operand) for operand in self.operands])
        if self.kind == MEMORY:
            return f"*{inner}"
        return f"{{ {inner} }}" if self.kind == AGGREGATE else f"{self.kind} ({inner})"

    def __repr__(self) -> str:
        return f"<{self.kind} {self}>"


@final
class Instruction(Statement):
    """`kind` is the opcode. A call's first operand is its callee; a PHI's operands go with its `labels`."""

    def __init__(self, kind: str, values: list[Value], labels: list[Block]) -> None:
        if kind in _ACCESSES:
            position = _ACCESSES[kind][0]
            values[position] = Value(MEMORY, "", [values[position]])
        super().__init__(kind, [*values])
        self.labels = labels
        self.result: Value | None = None
        self.detail = ""  # a comparison's predicate, or what `atomicrmw` does

    def values(self) -> list[Value]:
        return [operand for operand in self.operands if isinstance(operand, Value)]

    def callee(self) -> Global | None:
        """Of a direct call."""
        callee = self.values()[0].base() if self.kind in CALLS else None
        return callee.symbol if callee is not None and callee.kind == GLOBAL else None

    def roles(self) -> list[tuple[Operand, int]]:
        read: list[tuple[Operand, int]] = []
        written: list[tuple[Operand, int]] = []
        for value in self.values():
            if value.kind != MEMORY:
                read.append((value, CALLED | VALUE_ONLY if not read and self.kind in CALLS else VALUE_ONLY))
                continue
            _, reads, writes = _ACCESSES[self.kind]
            if reads:
                read.append((value, 0))
            if writes:
                written.append((value, ASSIGNED))
        if self.result is not None and self.result.kind != SLOT:
            written.append((self.result, ASSIGNED | VALUE_ONLY))
        return read + written

    def __str__(self) -> str:
        words = [str(value) for value in self.values()]
        labels = [f"%{block.name}" for block in self.labels]
        if self.kind in CALLS:
            words = [f"{words[0]}({', '.join(words[1:])})"]
        elif self.kind == "phi":
            words, labels = [f"[{word}, {label}]" for word, label in zip(words, labels, strict=False)], []
        text = " ".join([part for part in (self.kind, self.detail, ", ".join(words + labels)) if part])
        return text if self.result is None else f"{self.result} = {text}"


@final
class Function(Body):
    def __init__(self, symbol: Global) -> None:
        super().__init__(symbol.symbol_name)
        self.symbol = symbol
        self.arguments: list[Value] = []
        self.attached: list[Value] = []  # its personality function, and its prefix and prologue data

    def append(self, block: Block, instruction: Instruction) -> None:
        """Calls that only describe variables to a debugger are left out, as newer IR has none."""
        callee = instruction.callee()
        if callee is None or not callee.name.startswith("llvm.dbg."):
            (block.phis if instruction.kind == "phi" else block.statements).append(instruction)

    def finish(self) -> None:
        """Adds the exit block, and the edges that the terminators imply."""
        exit = Block(len(self.blocks), "exit" if all(block.name != "exit" for block in self.blocks) else "<exit>")
        for block in self.blocks:
            last = block.statements[-1] if block.statements else None
            if not isinstance(last, Instruction) or last.kind not in TERMINATORS:
                raise ValueError(f"block %{block.name} of @{self.name} has no terminator")
            if last.kind in ("ret", "resume"):
                block.connect(exit, ("eh",) if last.kind == "resume" else ())
            for position, target in enumerate(dict.fromkeys(last.labels)):
                block.connect(target, _edge_flags(last, position))
        self.blocks.append(exit)

    def table_addresses(self) -> list[Operand]:
        return [value for attached in self.attached for value in attached.inside() if value.kind == GLOBAL]

    def heading(self) -> str:
        type = self.symbol.type
        parameters = [f"{kind} {value}" for kind, value in zip(type.elements[1:], self.arguments, strict=False)]
        return f"define {type.elements[0]} @{self.name}({', '.join(parameters + ['...'] * type.variadic)})"


def _edge_flags(terminator: Instruction, position: int) -> tuple[str, ...]:
    if terminator.kind == "br" and terminator.operands:
        return ("false" if position else "true",)
    if terminator.kind == "invoke" and position:
        return ("eh",)
    return ("default",) if terminator.kind == "switch" and not position else ()


def _note_refs(value: Value, use: int, uses: dict[Global, int]) -> None:
    for inner in value.inside():
        symbol = inner.symbol
        if symbol is not None and inner.kind == GLOBAL and uses.setdefault(symbol, use) != use:
            uses[symbol] = ADDRESS


def summarize_body(body: Function) -> None:
    """Sets a function's size, calls and references, as a summary would."""
    callees: dict[Global, None] = {}
    uses: dict[Global, int] = {}
    for attached in body.attached:
        _note_refs(attached, ADDRESS, uses)
    statements = body.statements()
    for statement in statements:
        assert isinstance(statement, Instruction)
        values = statement.values()
        callee = statement.callee()
        if callee is not None and not callee.is_intrinsic:
            callees[callee] = None
        # A callee that has to be cast counts as referred to as well.
        for value in values[1:] if callee is not None and values[0].kind == GLOBAL else values:
            if value.symbol is not None or value.operands:
                plain = value.kind == MEMORY and statement.kind in ("load", "store")
                _note_refs(value, (LOAD if statement.kind == "load" else STORE) if plain else ADDRESS, uses)
    body.symbol.size = len(statements)
    body.symbol.calls = [Call(callee) for callee in callees]
    body.symbol.refs = [Ref(target, use) for target, use in uses.items()]


def summarize_initializer(variable: Global, initializer: Value) -> None:
    uses: dict[Global, int] = {}
    _note_refs(initializer, ADDRESS, uses)
    variable.refs = [Ref(target) for target in uses]
