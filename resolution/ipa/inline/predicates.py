"""Predicates: under which conditions on its parameters a piece of a function runs, or varies.

A *clause* is a set of conditions, as bits, of which one must hold. A predicate is up to eight clauses that must all
hold. Dropping a clause or adding a condition to one only makes a predicate true more often, which is always safe.

A predicate is a native integer: its largest clause in the low half, and in the high half the number under which the
rest is filed. Equal predicates are thus equal integers, and the usual one, of a single clause, is just that clause.
"""

from typing import Final, final

from librt.vecs import append, vec
from mypy_extensions import i64

from resolution.int_maps import IntTable

TRUE: Final = 0
FALSE: Final = 1  # the clause of bit 0, a condition that never holds
NOT_INLINED: Final = 2  # the clause of bit 1, which holds for a prologue
FIRST_CONDITION: Final = 2  # the bit of a summary's first condition
MAX_CONDITIONS: Final = 30
MAX_CLAUSES: Final = 8
ANYTHING: Final = 0xFFFFFFFE  # as the conditions that may hold

_CLAUSE_BITS: Final = 32
CLAUSE_MASK: Final = 0xFFFFFFFF


@final
class Predicates:
    def __init__(self) -> None:
        self._rests: vec[i64] = vec[i64]([TRUE])
        self._numbers: Final = IntTable()

    def rest(self, predicate: i64) -> i64:
        """Without its first clause."""
        return self._rests[predicate >> _CLAUSE_BITS]

    def prepend(self, clause: i64, rest: i64) -> i64:
        if rest == TRUE:
            return clause
        number = self._numbers.get(rest)
        if not number:
            number = len(self._rests)
            self._numbers.put(rest, number)
            self._rests = append(self._rests, rest)
        return number << _CLAUSE_BITS | clause

    def may_hold(self, predicate: i64, truths: i64) -> bool:
        """`truths` has the bits of the conditions that may hold."""
        while predicate != TRUE:
            if not predicate & truths:
                return False
            predicate = self.rest(predicate)
        return True

    def both(self, predicate: i64, other: i64) -> i64:
        if predicate in (TRUE, other):
            return other
        while other != TRUE:
            predicate = self.with_clause(predicate, other & CLAUSE_MASK)
            other = self.rest(other)
        return predicate

    def with_clause(self, predicate: i64, clause: i64) -> i64:
        if clause == FALSE or predicate == FALSE:
            return FALSE
        if clause == TRUE:
            return predicate
        kept: i64 = 0
        rest = predicate
        while rest != TRUE:
            if not rest & CLAUSE_MASK & ~clause:  # a stricter clause is there already
                return predicate
            if clause & ~rest:
                kept += 1
            rest = self.rest(rest)
        return predicate if kept >= MAX_CLAUSES else self._insert(predicate, clause)

    def _insert(self, predicate: i64, clause: i64) -> i64:
        """The clauses that the new one implies have more bits, so they all come before its place."""
        first = predicate & CLAUSE_MASK
        if first < clause:
            return self.prepend(clause, predicate)
        rest = self._insert(self.rest(predicate), clause)
        return self.prepend(first, rest) if clause & ~first else rest
