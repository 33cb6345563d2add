"""Expressions of linker scripts. They are never computed: resolution needs only the symbols in them."""

from __future__ import annotations

from typing import Final

from ldplugin.inputs.script_lexer import SYMBOL, Lexer
from resolution.resolver.inputs import Choice, Expression

_MAX_DEPTH: Final = 200
_BINARY: Final = ("<<", ">>", "<=", ">=", "==", "!=", "&&", "||", "+", "-", "*", "/", "%", "&", "|", "^", "<", ">")
_UNARY: Final = ("-", "+", "!", "~")
# Functions whose argument names a section, region or constant, and not a symbol.
_OF_SECTIONS: Final = ("ADDR", "LOADADDR", "SIZEOF", "ALIGNOF")
_OF_CONSTANTS: Final = ("ORIGIN", "LENGTH", "CONSTANT", "DEFINED")
_OF_VALUES: Final = ("ABSOLUTE", "MAX", "MIN", "LOG2CEIL", "ASSERT")
_OF_LOCATION: Final = ("ALIGN", "BLOCK", "NEXT", "DATA_SEGMENT_ALIGN", "DATA_SEGMENT_END", "DATA_SEGMENT_RELRO_END")


def parse_expression(lexer: Lexer, depth: int = 0) -> Expression:
    value = Expression()
    _conditional(lexer, value, depth)
    return value


def _conditional(lexer: Lexer, value: Expression, depth: int) -> None:
    if depth > _MAX_DEPTH:
        raise lexer.error("the expression is nested too deeply")
    if _choice(lexer, value, depth):
        return
    _operand(lexer, value, depth)
    while any(lexer.accept(operator) for operator in _BINARY):
        value.computed = True
        _operand(lexer, value, depth)
    if lexer.accept("?"):
        _conditional(lexer, value, depth + 1)
        lexer.expect(":")
        _conditional(lexer, value, depth + 1)


def _choice(lexer: Lexer, value: Expression, depth: int) -> bool:
    """Reads `DEFINED(x) ? a : b`, of which a linker evaluates one side only."""
    start = lexer.position
    bracketed, negated = lexer.accept("("), lexer.accept("!")
    if lexer.accept_word("DEFINED") and lexer.accept("("):
        name = lexer.word(SYMBOL, "a symbol")
        if lexer.accept(")") and (not bracketed or lexer.accept(")")) and lexer.accept("?"):
            first = parse_expression(lexer, depth + 1)
            lexer.expect(":")
            second = parse_expression(lexer, depth + 1)
            value.choices.append(Choice(name, second, first) if negated else Choice(name, first, second))
            value.needs_layout = value.needs_layout or first.needs_layout or second.needs_layout
            return True
    lexer.position = start
    return False


def _operand(lexer: Lexer, value: Expression, depth: int) -> None:
    while any(lexer.accept(operator) for operator in _UNARY):
        value.computed = True
    if lexer.accept("("):
        _conditional(lexer, value, depth + 1)
        lexer.expect(")")
        return
    word = lexer.word(SYMBOL, "an expression")
    if lexer.quoted:
        value.names.append(word)
    elif word in ("SIZEOF_HEADERS", "sizeof_headers"):
        value.needs_layout = True
    elif word == "." or word.removeprefix("$")[:1].isdigit():
        return
    elif lexer.accept("("):
        value.computed = True
        _call(lexer, word, value, depth + 1)
    else:
        value.names.append(word)


def _call(lexer: Lexer, function: str, value: Expression, depth: int) -> None:
    if function in _OF_SECTIONS or function in _OF_CONSTANTS:
        value.needs_layout = value.needs_layout or function in _OF_SECTIONS
        lexer.skip_until(")")
        return
    if function == "SEGMENT_START":
        lexer.skip_until(",")
    elif function not in _OF_VALUES and function not in _OF_LOCATION:
        raise lexer.error(f"unknown function {function}")
    _conditional(lexer, value, depth)
    if function == "ASSERT":
        lexer.skip_until(")")
        return
    binary = lexer.accept(",")
    if binary:
        _conditional(lexer, value, depth)
    lexer.expect(")")
    if function in _OF_LOCATION and not (function == "ALIGN" and binary):
        value.needs_layout = True
