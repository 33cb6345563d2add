"""Execution counts: a value and a quality.

Without `-fprofile-use`, nearly all are guesses that only compare the blocks of one function. The others are
*interprocedural*: measured, or known to be zero.
"""

from typing import Final

from mypy_extensions import i64

from resolution.callgraph import UNKNOWN_COUNT
from resolution.wide import product

# Qualities, as GCC 11 to 15 number them.
GUESSED_LOCAL: Final = 1
GUESSED_GLOBAL0: Final = 2  # a local guess, in a function that never ran
GUESSED_GLOBAL0_ADJUSTED: Final = 3  # likewise, but that it never ran was inferred
GUESSED: Final = 4
ADJUSTED: Final = 6
PRECISE: Final = 7

GUESSED_ENTRY_BITS: Final = 30
GUESSED_ENTRY_COUNT: Final = 1 << GUESSED_ENTRY_BITS
_MAX_COUNT: Final = (1 << 60) - 2
_HALF_WORD: Final = 1 << 31


def is_zero(count: i64, quality: i64) -> bool:
    """Whether it is known, not guessed, that the code never runs."""
    return count == 0 and quality == PRECISE


def interprocedural(count: i64, quality: i64) -> i64:
    """How often the code runs in the whole program, or UNKNOWN_COUNT."""
    if count < 0 or quality <= GUESSED_LOCAL:
        return UNKNOWN_COUNT
    return count if quality >= GUESSED else i64(0)


def times_ratio(value: i64, numerator: i64, denominator: i64) -> i64:
    if (value < _HALF_WORD and numerator < _HALF_WORD) or value <= _MAX_COUNT // max(numerator, i64(1)):
        return (value * numerator + (denominator >> 1)) // denominator
    return min((product(value, numerator) + int(denominator >> 1)) // int(denominator), _MAX_COUNT)


def scaled(count: i64, quality: i64, new: i64, new_quality: i64, old: i64, old_quality: i64) -> tuple[i64, i64]:
    """A count inside a function, once the function's own has gone from `old` to `new`."""
    if is_zero(count, quality) or is_zero(new, new_quality):
        return 0, PRECISE
    if count < 0 or new < 0 or old < 0:
        return UNKNOWN_COUNT, GUESSED_LOCAL
    if old == 0 and (new != 0 or new_quality != old_quality):
        old, old_quality = 1, min(old_quality, ADJUSTED)
        if new == 0:
            new, new_quality = 1, min(new_quality, ADJUSTED)
    if new == old and new_quality == old_quality:
        return count, quality
    quality = min(min(quality, ADJUSTED), min(new_quality, old_quality))
    if new_quality > GUESSED_LOCAL:
        quality = max(quality, min(new_quality, GUESSED))
    return times_ratio(count, new, old), quality


def total(count: i64, quality: i64, other: i64, other_quality: i64) -> tuple[i64, i64]:
    if is_zero(other, other_quality):
        return count, quality
    if is_zero(count, quality):
        return other, other_quality
    if count < 0 or other < 0:
        return UNKNOWN_COUNT, GUESSED_LOCAL
    return min(count + other, _MAX_COUNT), min(quality, other_quality)


def remainder(count: i64, quality: i64, taken: i64, taken_quality: i64, may_vanish: bool) -> tuple[i64, i64]:
    """What is left of a measured count when an inline copy has taken its share.

    Unless it `may_vanish`, a count that is used up keeps its value, as a local guess in code that never runs.
    """
    share = interprocedural(taken, taken_quality)
    if count <= 0 or quality < GUESSED or share <= 0:
        return count, quality
    quality = min(quality, taken_quality)
    if count > share or may_vanish:
        return max(count - share, 0), quality
    return count, GUESSED_GLOBAL0 if quality == PRECISE else GUESSED_GLOBAL0_ADJUSTED
