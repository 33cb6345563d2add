"""What is known of a scalar at a call, and whether a function's test of it can then succeed.

A call that is judged dead is removed from the program, so every doubt here must be answered with "it may hold".
"""

from typing import TYPE_CHECKING, Final, NamedTuple, final

from mypy_extensions import i64

from resolution.wide import product

if TYPE_CHECKING:
    from resolution.callgraph import Node

# Kinds of type.
OPAQUE: Final = 0
INTEGRAL: Final = 1
POINTER: Final = 2
FLOAT: Final = 3

# Kinds of constant.
OTHER: Final = 0
NUMBER: Final = 1  # an integer, or a float as an integer that compares alike
ADDRESS_OF: Final = 2

Intervals = list[tuple[int, int]]  # with both ends included


@final
class ScalarType:
    """Types that GCC holds compatible share one."""

    def __init__(self, kind: i64, bits: i64, precision: i64, unsigned: bool) -> None:
        self.kind: Final[i64] = kind
        self.bits: Final[i64] = bits  # in memory
        self.precision: Final[i64] = precision
        self.is_whole: Final = kind in (INTEGRAL, POINTER)
        self.modulus: Final[int] = 1 << int(precision)
        self.lowest: Final[int] = 0 if unsigned else -(self.modulus >> 1)
        self.highest: Final[int] = self.lowest + self.modulus - 1

    def wrapped(self, value: int) -> int:
        return value if self.lowest <= value <= self.highest else (value - self.lowest) % self.modulus + self.lowest

    def converted(self, intervals: Intervals) -> Intervals:
        if all(self.lowest <= low and high <= self.highest for low, high in intervals):
            return intervals
        result: Intervals = []
        for low, high in intervals:
            if high - low >= self.modulus:
                return [(self.lowest, self.highest)]
            low, high = self.wrapped(low), self.wrapped(high)
            result += [(low, high)] if low <= high else [(self.lowest, high), (low, self.highest)]
        return result


OPAQUE_TYPE: Final = ScalarType(OPAQUE, 0, 0, True)


@final
class Constant:
    def __init__(self, kind: i64, scalar_type: ScalarType, value: int = 0, symbol: "Node | None" = None) -> None:
        self.kind: Final[i64] = kind
        self.type: Final = scalar_type
        self.value: Final = value  # of an address: the offset in bytes
        self.symbol: Final = symbol  # of an address; None for that of a string

    def function(self) -> "Node | None":
        symbol = self.symbol
        return symbol if symbol is not None and symbol.is_function and self.value == 0 else None


@final
class ValueRange:
    """Equal ones share one object, and its number from 1."""

    def __init__(self, number: i64, intervals: Intervals) -> None:
        self.number: Final[i64] = number
        self.intervals: Final = intervals


class Operation(NamedTuple):
    """Something done to a parameter before it is compared. Codes are GCC's names for them."""

    code: str
    type: ScalarType
    operand: Constant | None
    operand_first: bool


_INVERSES: Final = {"eq_expr": "ne_expr", "lt_expr": "ge_expr", "gt_expr": "le_expr"}
_CONVERSIONS: Final = ("nop_expr", "convert_expr")


@final
class Test:
    """`operations(parameter) CODE value`. Equal tests share one object."""

    def __init__(self, code: str, scalar_type: ScalarType, operations: tuple[Operation, ...], value: Constant) -> None:
        self.code: Final = code
        self.type: Final = scalar_type
        self.operations: Final = operations
        self.value: Final = value

    def is_inverse_of(self, other: "Test") -> bool:
        if self.value is not other.value or self.type is not other.type or self.operations != other.operations:
            return False
        if self.value.type.kind == FLOAT and "eq_expr" not in (self.code, other.code):  # a NaN fails both
            return False
        return _INVERSES.get(self.code) == other.code or _INVERSES.get(other.code) == self.code

    def may_hold_for(self, constant: Constant) -> bool:
        if constant.type.bits != self.type.bits or constant.kind == OTHER:
            return True
        if constant.kind == ADDRESS_OF:
            return bool(self.operations) or self._may_hold_for_address(constant)
        if constant.type.is_whole and self.type.is_whole and constant.type.precision == self.type.precision:
            return self._may_hold_within([(constant.value, constant.value)])
        if constant.type is not self.type or self.operations or self.value.kind != NUMBER:
            return True
        return _may_compare(self.code, constant.value, constant.value, self.value.value)

    def may_hold_in(self, known: ValueRange, parameter_type: ScalarType) -> bool:
        if not (parameter_type.is_whole and self.type.is_whole) or parameter_type.bits != self.type.bits:
            return True
        return self._may_hold_within(parameter_type.converted(known.intervals))

    def _may_hold_within(self, intervals: Intervals) -> bool:
        if self.value.kind != NUMBER or not self.value.type.is_whole:
            return True
        intervals = self.type.converted(intervals)
        for operation in self.operations:
            if not operation.type.is_whole:
                return True
            intervals = operation.type.converted([_apply(operation, low, high) for low, high in intervals])
        return any(_may_compare(self.code, low, high, self.value.value) for low, high in intervals)

    def _may_hold_for_address(self, address: Constant) -> bool:
        other = self.value
        if self.code not in ("eq_expr", "ne_expr") or not _is_somewhere(address):
            return True
        if other.kind == NUMBER and other.value == 0:
            return self.code == "ne_expr"
        mine, theirs = address.symbol, other.symbol
        if mine is None or theirs is None or not _is_somewhere(other):
            return True
        if mine is theirs:
            return (address.value == other.value) == (self.code == "eq_expr")
        return self.code == "ne_expr" or not (_is_apart(mine, address.value) and _is_apart(theirs, other.value))


def _is_somewhere(address: Constant) -> bool:
    symbol = address.symbol
    return symbol is None or (symbol.definition and not (symbol.weak or symbol.external or symbol.alias))


def _is_apart(symbol: "Node", offset: int) -> bool:
    """Whether no other symbol can have this address."""
    return not symbol.public and (symbol.is_function or (not symbol.readonly and 0 <= offset < symbol.byte_size))


def _may_compare(code: str, low: int, high: int, value: int) -> bool:
    if code == "eq_expr":
        return low <= value <= high
    if code == "ne_expr":
        return not low == value == high
    if code in ("lt_expr", "le_expr"):
        return low < value or (low == value and code == "le_expr")
    if code in ("gt_expr", "ge_expr"):
        return high > value or (high == value and code == "ge_expr")
    return True


def _apply(operation: Operation, low: int, high: int) -> tuple[int, int]:
    """Bounds for the result, before it is wrapped into its type."""
    code, operand = operation.code, operation.operand
    unknown = (operation.type.lowest, operation.type.highest)
    if code in _CONVERSIONS:
        return low, high
    if code == "negate_expr":
        return -high, -low
    if code == "bit_not_expr":
        return ~high, ~low
    if operand is None or operand.kind != NUMBER or not operand.type.is_whole:
        return unknown
    value = operand.value
    if code == "plus_expr":
        return low + value, high + value
    if code == "minus_expr":
        return (value - high, value - low) if operation.operand_first else (low - value, high - value)
    if low != high:
        return (0, value) if code == "bit_and_expr" and value >= 0 else unknown
    left, right = (value, low) if operation.operand_first else (low, value)
    result = _fold(code, left, right, operation.type.precision)
    return unknown if result is None else (result, result)


def _fold(code: str, left: int, right: int, precision: int) -> int | None:
    if code == "bit_and_expr":
        return left & right
    if code == "bit_ior_expr":
        return left | right
    if code == "bit_xor_expr":
        return left ^ right
    if code == "mult_expr":
        return product(left, right)
    if code in ("lshift_expr", "rshift_expr") and 0 <= right < precision:
        return left << right if code == "lshift_expr" else left >> right
    if code in ("trunc_div_expr", "exact_div_expr", "trunc_mod_expr") and left >= 0 and right > 0:
        return left % right if code == "trunc_mod_expr" else left // right
    return None
