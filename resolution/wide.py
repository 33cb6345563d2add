"""Arithmetic on numbers that may pass 30 bits."""

from typing import Any


def product(one: Any, other: int) -> int:
    """Python runs signal handlers while it multiplies such numbers, and mypyc's `int * int` aborts if one raises.

    With `Any` it is an ordinary call, through which Ctrl-C can pass.
    """
    result: int = one * other
    return result
