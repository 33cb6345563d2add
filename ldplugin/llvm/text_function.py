"""The body of a function in text IR."""

import re
from collections.abc import Callable
from typing import Final

from ldplugin.llvm.text_syntax import PAIRS, Parser, unquote
from resolution.llvm.code import CALLS, LITERAL, LOCAL, SLOT, TERMINATORS, WITHOUT_RESULT, Function, Instruction, Value
from resolution.llvm.ir import Type
from resolution.walkers.code import Block

_PADS: Final = ("catchswitch", "catchpad", "cleanuppad", "catchret", "cleanupret")
_OPCODE: Final = re.compile(r"[a-z_]+")


class TextFunction:
    """Takes the lines of a body in order. What has no name is numbered, whether or not the text shows the number."""

    def __init__(
        self, body: Function, names: list[str], struct: Callable[[str], Type], named: Callable[[str], Value]
    ) -> None:
        self.body = body
        self._struct = struct
        self._global = named
        self._locals: dict[str, Value] = {}
        self._blocks: dict[str, Block] = {}
        self._current: Block | None = None
        self._number = 0
        body.arguments = [self._local(self._numbered(name)) for name in names]

    def _numbered(self, name: str) -> str:
        name = name or str(self._number)
        if name.isdecimal():
            self._number = int(name) + 1
        return name

    def _local(self, name: str) -> Value:
        if name not in self._locals:
            self._locals[name] = Value(LOCAL, f"%{name}")
        return self._locals[name]

    def _named(self, token: str) -> Value:
        return self._global(token) if token[0] == "@" else self._local(unquote(token[1:]))

    def _block(self, name: str) -> Block:
        if name not in self._blocks:
            self._blocks[name] = Block(-1, name)
        return self._blocks[name]

    def start_block(self, name: str) -> Block:
        block = self._current = self._block(self._numbered(name))
        if block.index >= 0:
            raise ValueError(f"the label %{block.name} is defined twice")
        block.index = len(self.body.blocks)
        self.body.blocks.append(block)
        return block

    def add(self, tokens: list[str]) -> Instruction:
        block = self._current or self.start_block("")
        parser = Parser(tokens, self._struct, self._named)
        name = ""
        if parser.peek(1) == "=":
            name = unquote(parser.take()[1:])
            parser.take()
        opcode = parser.take()
        if opcode in ("tail", "musttail", "notail"):
            opcode = parser.take()
        if not _OPCODE.fullmatch(opcode):
            raise ValueError(f"expected an instruction, not '{opcode}'")
        has_result, detail = opcode not in WITHOUT_RESULT, ""
        labels = [tokens[index + 1] for index, token in enumerate(tokens) if token == "label"]
        if opcode in CALLS:
            values, has_result = _call(parser)
        elif opcode == "phi":
            values, labels = _phi(parser)
        else:
            words = parser.attributes() if opcode not in _PADS and opcode != "landingpad" else []
            detail = words[-1] if words and opcode in ("icmp", "fcmp", "atomicrmw") else ""
            values = _operands(parser, opcode)
        instruction = Instruction(opcode, values, [self._block(unquote(label[1:])) for label in labels])
        instruction.detail = detail
        if has_result:
            instruction.result = self._local(self._numbered(name))
            instruction.result.kind = SLOT if opcode == "alloca" else LOCAL
        self.body.append(block, instruction)
        if opcode in TERMINATORS:
            self._current = None
        return instruction

    def finish(self) -> None:
        for block in self._blocks.values():
            if block.index < 0:
                raise ValueError(f"the label %{block.name} is not defined in @{self.body.name}")
        if not self.body.blocks:
            raise ValueError(f"@{self.body.name} has no blocks")
        self.body.finish()


def _call(parser: Parser) -> tuple[list[Value], bool]:
    """The type is that of the result, or of the function, or in old IR of a pointer to the function."""
    parser.attributes()
    type = parser.type()
    if type.kind == "pointer" and type.elements and type.elements[0].variadic:
        type = type.elements[0]
    values = [parser.required_value(), *parser.items()]
    while parser.peek() not in ("", ",", "to"):
        if parser.accept("["):  # operand bundles
            while not parser.accept("]"):
                parser.take()
                values += parser.items()
                parser.accept(",")
        else:
            parser.skip()
    return values, (type.elements[0] if type.kind == "function" else type).kind != "void"


def _phi(parser: Parser) -> tuple[list[Value], list[str]]:
    parser.attributes()
    parser.type()
    values, labels = [], []
    while parser.accept("["):
        values.append(parser.required_value())
        parser.expect(",")
        labels.append(parser.take())
        parser.expect("]")
        parser.accept(",")
    return values, labels


def _operands(parser: Parser, opcode: str) -> list[Value]:
    values: list[Value | None] = []
    if opcode in PAIRS:
        values.append(parser.typed_value())
        parser.expect(",")
        values.append(parser.required_value())
    elif opcode == "landingpad":
        parser.type()
        while not parser.at_end_of_item():
            if parser.take() in ("catch", "filter", "personality"):
                values.append(parser.typed_value())
    elif opcode in _PADS:
        parser.take()  # `within` or `from`
        values.append(parser.required_value())
        values += parser.items() if opcode.endswith("pad") else []
    elif opcode == "switch":
        values.append(parser.typed_value())
        while parser.peek():
            if parser.take() == "label":
                parser.take()
                parser.accept("[")
                values += [] if parser.peek() == "]" else [parser.typed_value()]
    else:
        while parser.peek() not in ("", "label") and not parser.peek().startswith("!"):
            if opcode == "indirectbr" and values:
                break
            values.append(Value(LITERAL, parser.take()) if parser.peek().isdecimal() else parser.typed_value())
            parser.skip_item()
            if not parser.accept(","):
                break
    found = [value for value in values if value is not None]
    return [] if opcode == "alloca" and found and found[0].text == "1" else found
