"""The value of a `real_cst`, which GCC keeps in one wide format for every floating-point type."""

import math
from typing import Final

from ldplugin.gcc.shapes import BASE_BITS
from ldplugin.gcc.stream import InputStream

_ZERO: Final = 0
_NORMAL: Final = 1
_INFINITE: Final = 2
_EXPONENT_BITS: Final = 26
_DOUBLE_DIGITS: Final = 53
_DOUBLE_EXPONENTS: Final = range(-1073, 1025)


def real_value(bitpack: bytes) -> float | None:
    """Cut off to a double. None for a decimal number, and for one outside a double's range."""
    stream = InputStream(bitpack)
    stream.open_bitpack()
    stream.bits(BASE_BITS)
    category, is_decimal, sign = stream.bits(2), stream.bits(1), -1.0 if stream.bits(1) else 1.0
    stream.bits(2)  # which kind of NaN
    exponent = int(stream.bits(_EXPONENT_BITS))
    exponent -= exponent >> (_EXPONENT_BITS - 1) << _EXPONENT_BITS
    if category != _NORMAL:
        return sign * (0.0 if category == _ZERO else math.inf if category == _INFINITE else math.nan)
    if is_decimal or exponent not in _DOUBLE_EXPONENTS:
        return None
    stream.skip_numbers(2)  # the low words of the significand
    digits = int(stream.uhwi()) % (1 << 64) >> (64 - _DOUBLE_DIGITS)
    return math.ldexp(sign * digits, exponent - _DOUBLE_DIGITS)
