"""The types and values of text IR, from typed pointers on. Attributes and flags, which are many and keep changing,
are passed over: whatever does not start a type or a value is one."""

import re
from collections.abc import Callable
from typing import Final

from ldplugin.inputs.files import decode_name, encode_name
from ldplugin.llvm.constants import BINARY_OPCODES, CAST_OPCODES
from resolution.llvm.code import AGGREGATE, BLOCK_ADDRESS, LITERAL, Value
from resolution.llvm.ir import Type, deeper

_TOKEN: Final = re.compile(r'[%@$!c]?"[^"]*"|;.*|[%@$!#^]?[-+\w.$\\]+|\S')
_ESCAPE: Final = re.compile(rb"\\([0-9A-Fa-f]{2}|\\)")
_CLOSERS: Final = {"(": ")", "[": "]", "{": "}", "<": ">"}
_SIMPLE_TYPE: Final = re.compile(
    r"i\d+|void|half|bfloat|float|double|x86_fp80|fp128|ppc_fp128|x86_mmx|x86_amx|label|metadata|token|ptr|target"
)
_LITERAL: Final = re.compile(r'[-+]?\d.*|[us]0x.*|c".*|true|false|null|none|undef|poison|zeroinitializer', re.DOTALL)
# In these instructions the second operand has no type of its own.
PAIRS: Final = frozenset([*BINARY_OPCODES, "fadd", "fsub", "fmul", "fdiv", "frem", "icmp", "fcmp"])
_ON_PARTS: Final = ("getelementptr", "extractelement", "insertelement", "shufflevector", "extractvalue", "insertvalue")
_EXPRESSIONS: Final = frozenset([*PAIRS, *CAST_OPCODES, *_ON_PARTS, "fneg", "select", "splat", "ptrauth"])
_WRAPPERS: Final = ("dso_local_equivalent", "no_cfi")


def tokenize(text: str) -> list[str]:
    return [token for token in _TOKEN.findall(text) if token[0] != ";"]


def unquote(text: str) -> str:
    if not text.startswith('"'):
        return text
    raw = encode_name(text[1:-1])
    return decode_name(_ESCAPE.sub(lambda match: b"\\" if match[1] == b"\\" else bytes([int(match[1], 16)]), raw))


def depth_of(tokens: list[str]) -> int:
    """How many brackets they leave open."""
    return sum(tokens.count(opener) - tokens.count(closer) for opener, closer in _CLOSERS.items())


class Parser:
    """Reads one statement. The two functions look up a named struct, and a name that starts with `@` or `%`."""

    def __init__(self, tokens: list[str], struct: Callable[[str], Type], named: Callable[[str], Value]) -> None:
        self.tokens = tokens
        self.position = 0
        self._depth = 0
        self._struct = struct
        self._named = named

    def peek(self, ahead: int = 0) -> str:
        position = self.position + ahead
        return self.tokens[position] if position < len(self.tokens) else ""

    def take(self) -> str:
        if self.position >= len(self.tokens):
            raise ValueError("the statement ends too soon")
        self.position += 1
        return self.tokens[self.position - 1]

    def accept(self, token: str) -> bool:
        found = self.peek() == token
        self.position += found
        return found

    def expect(self, token: str) -> None:
        if not self.accept(token):
            raise ValueError(f"expected '{token}', not '{self.peek()}'")

    def skip(self) -> None:
        """One token, or all from an opening bracket to its closing one."""
        depth = int(self.take() in _CLOSERS)
        while depth:
            token = self.take()
            depth += (token in _CLOSERS) - (token in ")]}>")

    def skip_attribute(self) -> str:
        word = self.take()
        if self.peek() == "(" or (word in ("align", "cc") and self.peek().isdecimal()):
            self.skip()
        return word

    def at_end_of_item(self) -> bool:
        return self.peek() in ("", ",", ")", "]", "}", ">")

    def at_type(self) -> bool:
        token = self.peek()
        return token in ("{", "[", "<") or token.startswith("%") or _SIMPLE_TYPE.fullmatch(token) is not None

    def attributes(self) -> list[str]:
        """Those before a type."""
        words = []
        while not self.at_type() and not self.at_end_of_item():
            words.append(self.skip_attribute())
        return words

    def type(self) -> Type:
        self._depth = deeper(self._depth)
        type = self._plain_type()
        while True:
            if self.peek() == "addrspace" and self.peek(4) == "*":
                type = Type("pointer", [type], self._address_space())
                self.take()
            elif self.accept("*"):
                type = Type("pointer", [type])
            elif self.peek() == "(":
                type = self.signature(type)[0]
            else:
                self._depth -= 1
                return type

    def _address_space(self) -> int:
        number = self.peek(2)
        self.skip_attribute()
        return int(number) if number.isdecimal() else 0

    def _plain_type(self) -> Type:
        if not self.at_type():
            raise ValueError(f"expected a type, not '{self.peek()}'")
        token = self.take()
        if token.startswith("%"):
            return self._struct(unquote(token[1:]))
        if token == "ptr":
            return Type("pointer", None, self._address_space() if self.peek() == "addrspace" else 0)
        if token == "target":
            self.skip()
        if token not in _CLOSERS:
            return Type(token)
        if token == "{" or self.accept("{"):
            struct = Type("struct")
            while not self.accept("}"):
                struct.elements.append(self.type())
                self.accept(",")
            struct.packed = token == "<" and self.accept(">")
            return struct
        if self.accept("vscale"):
            self.expect("x")
        count = int(self.take())
        self.expect("x")
        sequence = Type("array" if token == "[" else "vector", [self.type()], count)
        self.expect(_CLOSERS[token])
        return sequence

    def signature(self, result: Type) -> tuple[Type, list[str]]:
        """A parameter list, and the name of each parameter, which may be empty."""
        function, names = Type("function", [result]), []
        self.expect("(")
        while not self.accept(")"):
            if self.accept("..."):
                function.variadic = True
                continue
            function.elements.append(self.type())
            last = ""
            while not self.at_end_of_item():
                last = self.skip_attribute()
            names.append(unquote(last[1:]) if last.startswith("%") else "")
            self.accept(",")
        return function, names

    def value(self) -> Value | None:
        """The next value of this item of a list, if it has one."""
        self._depth = deeper(self._depth)
        value = self._value()
        self._depth -= 1
        return value

    def _value(self) -> Value | None:
        while not self.at_end_of_item():
            token = self.peek()
            if token[0] in "@%":
                return self._named(self.take())
            if token in _CLOSERS:
                return self._aggregate()
            if _LITERAL.fullmatch(token):
                return Value(LITERAL, self.take())
            if token in _WRAPPERS:
                return Value(self.take(), "", [self.required_value()])
            if token in _EXPRESSIONS or token in ("blockaddress", "asm"):
                return self._expression(self.take())
            self.skip_attribute()
        return None

    def required_value(self) -> Value:
        value = self.value()
        if value is None:
            raise ValueError(f"expected a value, not '{self.peek()}'")
        return value

    def typed_value(self) -> Value | None:
        """An item that is only a type, as the first of a `load` is, gives None. An index has no type."""
        self.attributes()
        if self.at_end_of_item():
            return None
        if self.type().kind != "metadata":
            return self.value()
        self.skip_item()
        return Value(LITERAL, "metadata")

    def skip_item(self) -> None:
        while not self.at_end_of_item():
            self.skip()

    def items(self) -> list[Value]:
        """A list of typed values in any brackets."""
        closer, values = _CLOSERS[self.take()], []
        while not self.accept(closer):
            value = self.typed_value()
            values += [] if value is None else [value]
            self.skip_item()
            if self.peek() != closer:
                self.expect(",")
        return values

    def _aggregate(self) -> Value:
        is_packed = self.peek(1) == "{" and self.accept("<")
        value = Value(AGGREGATE, "", self.items())
        self.position += is_packed
        return value

    def _expression(self, opcode: str) -> Value:
        while self.peek() != "(":
            if self.take() == "inrange":
                self.skip()
        if opcode == "asm":  # the bracket opens the call's arguments
            return Value(LITERAL, "asm")
        if opcode != "blockaddress":
            return Value(opcode, "", self.items())
        function = self._named(self.peek(1))
        address = Value(BLOCK_ADDRESS, f"blockaddress({function}, {self.peek(3)})")
        address.symbol = function.symbol
        self.skip()
        return address
