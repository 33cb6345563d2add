"""GCC's software floats, each packed into one native integer.

Times and priorities are rounded to 30 bits at every step, and near-ties between calls fall by that rounding. A value is
its sign times `exponent << 30 | significand`, with a biased exponent and a normalised significand. So zero is 0, and
the ordinary integer comparisons and negation apply.
"""

from typing import Final

from mypy_extensions import i64

_BITS: Final = 30
_SIGNIFICAND: Final = (1 << _BITS) - 1
_BIAS: Final = 1 << 29
_QUOTIENT_BITS: Final = 31
_VANISHES: Final = 32  # shifted this far, a significand rounds to nothing

MAX_EXPONENT: Final = _BIAS - 1
ONE: Final = (_BIAS - 29) << _BITS | 1 << 29
LARGEST: Final = (_BIAS + MAX_EXPONENT) << _BITS | _SIGNIFICAND


def _packed(size: i64, excess: i64, exponent: i64) -> i64:
    """A positive value, from a significand that has `excess` bits too many."""
    if excess <= 0:
        size <<= -excess
    else:
        size = ((size >> excess - 1) + 1) >> 1
        if size > _SIGNIFICAND:
            size >>= 1
            excess += 1
    exponent += excess
    if exponent < -MAX_EXPONENT:
        return 0
    return i64(LARGEST) if exponent > MAX_EXPONENT else (exponent + _BIAS) << _BITS | size


def make(significand: i64, exponent: i64) -> i64:
    """`significand * 2**exponent`. Halves round away from zero."""
    if significand == 0:
        return 0
    size = significand if significand > 0 else -significand
    packed = _packed(size, i64(int(size).bit_length()) - _BITS, exponent)
    return packed if significand > 0 else -packed


def of(whole: i64) -> i64:
    return make(whole, 0)


def _exponent(value: i64) -> i64:
    return ((value if value > 0 else -value) >> _BITS) - _BIAS


def _magnitude(value: i64) -> i64:
    """Of the significand."""
    return (value if value > 0 else -value) & _SIGNIFICAND


def _significand(value: i64) -> i64:
    return _magnitude(value) if value > 0 else -_magnitude(value)


def _in_units(value: i64, exponent: i64) -> i64:
    """The nearest multiple of `2**exponent`, which is no smaller than the value's own unit."""
    gap = exponent - _exponent(value)
    if gap == 0:
        return _significand(value)
    return i64(0) if gap >= _VANISHES else (_significand(value) + (1 << gap - 1)) >> gap


def add(one: i64, other: i64) -> i64:
    if one == 0 or other == 0:
        return one | other
    if one > 0 and other > 0:  # as nearly all times are; the sum then has at most one bit too many
        larger, smaller = max(one, other), min(one, other)
        size = (larger & _SIGNIFICAND) + _in_units(smaller, _exponent(larger))
        return _packed(size, size >> _BITS, _exponent(larger))
    exponent = max(_exponent(one), _exponent(other))
    return make(_in_units(one, exponent) + _in_units(other, exponent), exponent)


def subtract(one: i64, other: i64) -> i64:
    """Not the same as adding the negation: the smaller operand rounds upwards in both."""
    exponent = max(_exponent(one), _exponent(other))
    return make(_in_units(one, exponent) - _in_units(other, exponent), exponent)


def multiply(one: i64, other: i64) -> i64:
    if one == 0 or other == 0:
        return 0
    size = _magnitude(one) * _magnitude(other)
    packed = _packed(size, _BITS - 1 + (size >> 2 * _BITS - 1), _exponent(one) + _exponent(other))
    return packed if (one > 0) == (other > 0) else -packed


def times(value: i64, whole: i64) -> i64:
    if 0 <= whole <= _SIGNIFICAND:  # which `of` would not round
        return make(_significand(value) * whole, _exponent(value))
    return multiply(value, of(whole))


def divide(dividend: i64, divisor: i64) -> i64:
    size = (_magnitude(dividend) << _QUOTIENT_BITS) // _magnitude(divisor)
    exponent = _exponent(dividend) - _exponent(divisor) - _QUOTIENT_BITS
    packed = _packed(size, 1 + (size >> _QUOTIENT_BITS), exponent) if size else i64(0)
    return packed if (dividend > 0) == (divisor > 0) else -packed


def shift(value: i64, places: i64) -> i64:
    """`value * 2**places`."""
    if value == 0:
        return 0
    return value + places * (1 << _BITS) if value > 0 else value - places * (1 << _BITS)


def nearest(value: i64) -> i64:
    """Of a value that is not negative. It saturates at 2**61."""
    exponent = _exponent(value)
    return _in_units(value, 0) if exponent <= 0 else _significand(value) << min(exponent, _QUOTIENT_BITS)
