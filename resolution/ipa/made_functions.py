"""The sizes and summaries of the functions that WPA itself makes, which do nothing but call others."""

from typing import Final

from mypy_extensions import i64

from resolution.callgraph import Node, SymbolTable
from resolution.ipa.inline import sreal
from resolution.ipa.inline.predicates import NOT_INLINED, TRUE
from resolution.ipa.inline.summary import SIZE_SCALE, Summary

EMPTY_FUNCTION_SIZE: Final = 3
CALL_SIZE: Final = 1
_EMPTY_FUNCTION_TIME: Final = 2
_CALL_TIME: Final = 10


def summarize_calls(table: SymbolTable, caller: Node, moved_words: i64) -> None:
    """As the compiler would, so that the callees can be inlined. Each call moves this many arguments and results."""
    summary = caller.summary = Summary()
    summary.own_size = caller.size
    summary.time = sreal.of(_EMPTY_FUNCTION_TIME + (_CALL_TIME + moved_words) * len(caller.callees))
    summary.body.add_row(0, 0, TRUE, TRUE)
    summary.body.add_row(EMPTY_FUNCTION_SIZE * SIZE_SCALE, sreal.of(_EMPTY_FUNCTION_TIME), NOT_INLINED, TRUE)
    for edge in caller.callees:
        edge.size, edge.time = CALL_SIZE + moved_words, _CALL_TIME + moved_words
        edge.count, edge.count_quality = caller.count, caller.count_quality
        edge.uid = table.next_edge_uid
        table.next_edge_uid += 1
