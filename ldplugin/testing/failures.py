"""Adds to a failed test's report the reasons behind the answers that it got."""

import re
from typing import Final

import pytest

from ldplugin.nouns.result import Result
from ldplugin.nouns.symbols import Symbol
from ldplugin.report.text import printable
from ldplugin.testing.bench import Bench

_MOST_SYMBOLS: Final = 4
_ASSERTION_PART: Final = "@py_assert"  # the variables in which pytest keeps the values that an assertion computed


def add_reasons(item: pytest.Item, failure: pytest.ExceptionInfo[BaseException], report: pytest.TestReport) -> None:
    frames = [entry for entry in failure.traceback if entry.path == item.path]
    if not frames or not failure.errisinstance(AssertionError):
        return
    statement = str(frames[-1].statement) if frames[-1].frame.code.fullsource else ""
    text = _reasons([*frames[-1].locals.items()], statement)
    add_section = getattr(report.longrepr, "addsection", None)
    if text and add_section is not None:
        add_section("ltolink: why", printable(text))
    elif text:
        report.sections.append(("ltolink: why", printable(text)))


def _reasons(variables: list[tuple[str, object]], statement: str) -> str:
    """Of the symbols that the failed statement is about; without any, of the link as a whole."""
    named = [value for name, value in variables if name.startswith(_ASSERTION_PART) or _mentions(statement, name)]
    results = [*dict.fromkeys(_results(named) or _results([value for _, value in variables]))]
    symbols = [value for value in named if isinstance(value, Symbol)]
    for result in [] if symbols else results:
        symbols += [symbol for symbol in result.asked if _is_named(symbol, statement)]
    if symbols:
        return "\n".join(symbol.why.rstrip() + "\n" for symbol in [*dict.fromkeys(symbols)][:_MOST_SYMBOLS])
    latest = [symbol.why for result in results for symbol in [*result.asked][-1:]]
    return "\n\n".join([*map(str, results), *latest])


def _results(values: list[object]) -> list[Result]:
    own = [value for value in values if isinstance(value, Result)]
    return own or [result for value in values if isinstance(value, Bench) for result in value.results[-1:]]


def _is_named(symbol: Symbol, text: str) -> bool:
    return _mentions(text, symbol.name) or _mentions(text, symbol.demangled.partition("(")[0])


def _mentions(text: str, word: str) -> bool:
    return re.search(rf"(?<![\w.]){re.escape(word)}(?!\w)", text) is not None
