"""A callee's conditions, seen from one call: which may hold there, and what they say about the caller's parameters."""

from typing import Final, final

from librt.vecs import vec
from mypy_extensions import i64, u32

from resolution.callgraph import Edge
from resolution.ipa.inline.predicates import (
    CLAUSE_MASK,
    FALSE,
    FIRST_CONDITION,
    MAX_CONDITIONS,
    NOT_INLINED,
    TRUE,
    Predicates,
)
from resolution.ipa.inline.summary import (
    ANCESTOR,
    CERTAIN,
    CHANGES,
    COMPARES,
    IN_PARAMETER,
    IN_POINTEE,
    IS_NOT_LOCAL_AGGREGATE,
    NO_ARGUMENTS,
    NO_SUMMARY,
    PASSED_ON,
    Argument,
    Condition,
    Summary,
)
from resolution.ipa.inline.values import NUMBER

_NOT_YET: Final = -1


def change_chance(edge: Edge, parameter: i64) -> i64:
    """How likely an argument is to differ from the last time that the call ran."""
    return edge.chances[parameter] if parameter < len(edge.chances) else CERTAIN


def possible_truths(callee: Summary, edge: Edge) -> tuple[i64, i64]:
    """The conditions that may hold in an inline copy, and those that may hold in the function itself."""
    every, judged = callee.condition_bits, i64(edge.judged)
    if judged != every:  # a function only ever gains conditions
        known: i64 = min(len(edge.arguments), len(callee.parameters))
        bit: i64 = 1 << FIRST_CONDITION
        for condition in callee.conditions:
            if not judged & bit and condition.parameter < known and not _may_hold(condition, callee, edge):
                edge.refuted |= u32(bit)
            bit <<= 1
        edge.judged = u32(every)
    refuted = i64(edge.refuted)
    return every & ~refuted, every & ~(refuted & callee.comparisons) | NOT_INLINED


def _may_hold(condition: Condition, callee: Summary, edge: Edge) -> bool:
    argument = edge.arguments[condition.parameter]
    kind, place = condition.kind, condition.place
    if kind == IS_NOT_LOCAL_AGGREGATE:
        return not argument.is_local_aggregate
    options = edge.caller.outermost().options
    value = argument.value_at(place, condition.offset) if place == IN_PARAMETER or options.uses_aggregates else None
    if kind == CHANGES and value is None:
        return place == IN_POINTEE or change_chance(edge, condition.parameter) > 0
    if kind != COMPARES:
        return value is None
    if value is not None:
        if not condition.test.may_hold_for(value):
            return False
        if value.kind == NUMBER:
            return True
    if argument.range is None or place != IN_PARAMETER or not options.uses_ranges:
        return True
    return condition.test.may_hold_in(argument.range, callee.parameters[condition.parameter].type)


def seldom_changing(callee: Summary, edge: Edge, truths: i64) -> i64:
    """Among the truths, those that are about a change which does not happen on every run of the call."""
    found: i64 = 0
    if truths & callee.changes and edge.chances:
        bit: i64 = 1 << FIRST_CONDITION
        for condition in callee.conditions:
            if change_chance(edge, condition.parameter) != CERTAIN:
                found |= bit
            bit <<= 1
    return found & truths & callee.changes


def chance_to_vary(store: Predicates, predicate: i64, callee: Summary, edge: Edge, truths: i64, seldom: i64) -> i64:
    """How often code must really run, if it can be hoisted out of the caller's loops while its inputs are the same."""
    least: i64 = CERTAIN
    while predicate != TRUE:
        clause = predicate & truths
        if not clause & ~seldom:
            most: i64 = 0
            for condition in callee.conditions:
                if clause & (1 << FIRST_CONDITION):
                    most = max(most, change_chance(edge, condition.parameter))
                clause >>= 1
            least = min(least, most)
        predicate = store.rest(predicate)
    return least


@final
class Translation:
    """Rewrites a callee's predicates for the function that it is being inlined into."""

    def __init__(self, store: Predicates) -> None:
        self._store: Final = store
        self._callee = self._caller = NO_SUMMARY
        self._arguments = NO_ARGUMENTS
        self._truths: i64 = 0
        self._guard: i64 = TRUE
        self._bits: Final = vec[i64]([_NOT_YET] * MAX_CONDITIONS)  # the caller's, by the callee's condition

    def begin(self, edge: Edge, callee: Summary, caller: Summary, truths: i64) -> None:
        self._callee, self._caller, self._arguments = callee, caller, edge.arguments
        self._truths, self._guard = truths, edge.predicate
        for index in range(len(callee.conditions)):
            self._bits[index] = _NOT_YET

    def of(self, predicate: i64) -> i64:
        store = self._store
        result: i64 = TRUE
        while predicate != TRUE:
            result = store.with_clause(result, self._clause(predicate & CLAUSE_MASK & self._truths))
            predicate = store.rest(predicate)
        return store.both(result, self._guard)

    def _clause(self, clause: i64) -> i64:
        result: i64 = 0
        always = False
        index: i64 = 0
        clause >>= FIRST_CONDITION
        while clause:
            if clause & 1:
                bit = self._bit(index)
                always = always or bit == TRUE or (result != 0 and self._has_inverse(result, bit))
                result |= bit
            clause >>= 1
            index += 1
        if always:
            return TRUE
        return result if result else i64(FALSE)

    def _bit(self, index: i64) -> i64:
        bit = self._bits[index]
        if bit == _NOT_YET:
            condition = self._callee.conditions[index]
            known = condition.parameter < len(self._arguments)
            bit = self._restate(condition, self._arguments[condition.parameter]) if known else i64(TRUE)
            self._bits[index] = bit
        return bit

    def _restate(self, condition: Condition, argument: Argument) -> i64:
        if argument.kind != PASSED_ON and argument.kind != ANCESTOR:
            return TRUE
        offset = condition.offset
        if condition.place == IN_POINTEE:
            if not argument.pointee_preserved:
                return TRUE
            offset += argument.offset
        elif argument.offset and (argument.pointee_preserved or condition.kind == COMPARES):
            return TRUE
        conditions = self._caller.conditions
        bit: i64 = 1 << FIRST_CONDITION
        for other in conditions:
            same_subject = other.parameter == argument.parameter and other.place == condition.place
            if same_subject and other.test is condition.test and other.offset == offset:
                return bit
            bit <<= 1
        if len(conditions) == MAX_CONDITIONS:
            return TRUE
        self._caller.add_condition(
            Condition(condition.kind, condition.test, argument.parameter, condition.place, offset)
        )
        return bit

    def _has_inverse(self, clause: i64, bit: i64) -> bool:
        conditions = self._caller.conditions
        condition = conditions[int(bit).bit_length() - 1 - FIRST_CONDITION]
        if condition.kind != COMPARES:
            return False
        for other in conditions:
            same_subject = other.parameter == condition.parameter and other.place == condition.place
            if clause & (1 << FIRST_CONDITION) and same_subject and other.test.is_inverse_of(condition.test):
                return True
            clause >>= 1
        return False
