"""Reads `.inline`: each function's size and time under predicates, and those of its calls.

No record states its length, so those of the bodies that lost, and all of them when only sizes are wanted, are stepped
through without keeping anything.
"""

from typing import Final, final

from librt.vecs import append
from mypy_extensions import i64

from ldplugin.gcc.node_format import streamed
from ldplugin.gcc.node_reader import function_at, summarized_functions
from ldplugin.gcc.scalars import Scalars
from ldplugin.gcc.stream import InputStream, MalformedError
from ldplugin.gcc.tree_reader import TreeReader
from ldplugin.gcc.trees import TREE_BITS
from ldplugin.gcc.unit import Unit
from resolution.callgraph import Edge, Node
from resolution.int_maps import IntMap
from resolution.ipa.inline import sreal, summary
from resolution.ipa.inline.predicates import FIRST_CONDITION, MAX_CLAUSES, MAX_CONDITIONS, TRUE, Predicates
from resolution.ipa.inline.summary import ALWAYS_CHANGING, CERTAIN, NO_SUMMARY, Condition, Summary
from resolution.ipa.inline.values import Operation, Test

_TERNARY_RHS: Final = 1
_BINARY_RHS: Final = 2
_TIME: Final = 2  # numbers in a software float
_MAX_SIZE: Final = 1 << 31
_MAX_EXPONENT: Final = 1 << 16
_SHARED_CONDITIONS: Final = 32
_SHARED_ARGUMENTS: Final = 30

# Flags of a function, of a condition and of an argument.
_INLINABLE: Final = 1
_USES_FLOATS: Final = 2
_IN_AGGREGATE: Final = 1
_BY_REFERENCE: Final = 2
_LOCAL_AGGREGATE: Final = 2

# GCC borrows tree codes for the conditions that compare nothing.
_KINDS: Final = {
    "identifier_node": summary.CHANGES,
    "error_mark": summary.IS_NOT_CONSTANT,
    "tree_list": summary.IS_NOT_LOCAL_AGGREGATE,
}


def read_sizes(unit: Unit, reader: TreeReader) -> None:
    for _function in range(reader.stream.count()):
        node = function_at(unit, reader.stream.uhwi())
        _read_head(node, reader.stream)
        _skip_function(node, reader)


def _read_head(node: Node, stream: InputStream) -> i64:
    """Returns the size of the stack frame."""
    stack = stream.hwi()
    node.size = _size(stream.hwi())
    return min(max(stack, 0), _MAX_SIZE)


def _size(size: i64) -> i64:
    if not 0 <= size < _MAX_SIZE:
        raise MalformedError(f"{size} is an impossible size or time")
    return size


def _skip_function(node: Node, reader: TreeReader) -> None:
    stream, release = reader.stream, reader.trees.release
    stream.skip_numbers(_TIME + (2 if release.has_target_info else 1))
    for _condition in range(stream.count()):
        stream.skip_numbers(2)  # the parameter and the comparison
        reader.read_tree()
        reader.read_tree()
        if stream.uhwi() & _IN_AGGREGATE:
            stream.uhwi()
        for _operation in range(stream.count()):
            _read_operation(reader)
    for _row in range(stream.count()):
        stream.skip_numbers(1 + _TIME)
        _skip_predicate(stream)
        _skip_predicate(stream)
    for _hint in range(2):
        for _loop in range(stream.count()):
            _skip_predicate(stream)
            stream.skip_numbers(_TIME)
    stream.skip_numbers(stream.count())
    for _call in range(streamed(node).calls):
        stream.skip_numbers(4)  # size, time, loop depth and flags
        _skip_predicate(stream)
        stream.skip_numbers(2 * stream.count())


def _skip_predicate(stream: InputStream) -> None:
    while stream.uhwi():
        pass


def _read_operation(reader: TreeReader) -> tuple[i64, i64, i64, i64]:
    """The code, the type, the parameter's place among the operands, and the other operand."""
    stream = reader.stream
    code = stream.uhwi() & 0xFFFF
    rhs_class = reader.trees.release.tree_codes[code].rhs_class
    result_type = reader.read_tree()
    if rhs_class != _BINARY_RHS and rhs_class != _TERNARY_RHS:
        return code, result_type, 0, 0
    place = stream.uhwi()
    operand = reader.read_tree()
    if rhs_class == _TERNARY_RHS:
        reader.read_tree()
    return code, result_type, place, operand


def _read_time(stream: InputStream) -> i64:
    significand, exponent = stream.hwi(), stream.hwi()
    if significand <= 0:
        return 0
    return sreal.make(_size(significand), max(-_MAX_EXPONENT, min(exponent, _MAX_EXPONENT)))


@final
class SummaryReader:
    def __init__(self, scalars: Scalars, predicates: Predicates) -> None:
        self._scalars: Final = scalars
        self._predicates: Final = predicates
        codes = scalars.trees.release.tree_codes
        self._code_names: Final = [code.name for code in codes]
        self._kinds: Final = [_KINDS.get(code.name, summary.COMPARES) for code in codes]
        self._simple_conditions: Final[IntMap[list[Condition]]] = IntMap()  # by their test
        self._chances: Final[IntMap[list[int]]] = IntMap()  # by which arguments never change
        self._tests: Final[dict[object, Test]] = {}
        self._known_bits: i64 = 0  # of the function being read

    def read(self, unit: Unit, reader: TreeReader) -> None:
        """After the unit's jump functions, which gave the summaries their parameters."""
        stream = reader.stream
        for node in summarized_functions(unit, stream):
            stack = _read_head(node, stream)
            if node.prevailing is not None:
                _skip_function(node, reader)
                continue
            if node.summary is NO_SUMMARY:
                node.summary = Summary()
            node.summary.own_size = node.size
            node.summary.own_stack = node.summary.stack = stack
            self._read_function(node.summary, reader)
            for edge in reversed(node.callees):
                self._read_call(edge, stream)
                node.summary.inlinable = node.summary.inlinable and not edge.is_callback
            for edge in reversed(node.indirect_calls):
                self._read_call(edge, stream)

    def _read_function(self, function: Summary, reader: TreeReader) -> None:
        stream = reader.stream
        function.time = _read_time(stream)
        flags = stream.uhwi()
        function.inlinable, function.uses_floats = flags & _INLINABLE != 0, flags & _USES_FLOATS != 0
        if reader.trees.release.has_target_info:
            stream.uhwi()
        conditions = stream.count()
        if conditions > MAX_CONDITIONS or function.body.cells:
            raise MalformedError("a function has too many conditions, or two summaries")
        for _condition in range(conditions):
            function.add_condition(self._read_condition(reader))
        self._known_bits = (1 << FIRST_CONDITION + conditions) - 1
        rows = stream.count()
        function.body.make_room(rows)
        for _row in range(rows):
            size, time = _size(stream.uhwi()), _read_time(stream)
            runs = self._read_predicate(stream)
            function.body.add_row(size, time, runs, self._read_predicate(stream))
        if not function.body.cells:
            function.body.add_row(0, 0, TRUE, TRUE)
        for _hint in range(2):  # loops whose bounds may become known, and those whose strides may
            for _loop in range(stream.count()):
                function.loops = append(function.loops, self._read_predicate(stream))
                stream.skip_numbers(_TIME)
        for _parameter in range(stream.count()):
            function.asks_if_constant = append(function.asks_if_constant, _size(stream.uhwi()))

    def _read_condition(self, reader: TreeReader) -> Condition:
        stream = reader.stream
        parameter, code = _size(stream.uhwi()), stream.uhwi() & 0xFF
        type_tree, value_tree = reader.read_tree(), reader.read_tree()
        flags = stream.uhwi()
        place: i64 = summary.IN_PARAMETER
        offset: i64 = 0
        if flags & _IN_AGGREGATE:
            place = summary.IN_POINTEE if flags & _BY_REFERENCE else summary.IN_AGGREGATE
            offset = stream.uhwi()
        steps = stream.count()
        if steps:
            test = self._test(code, type_tree, value_tree, tuple([self._operation(reader) for _step in range(steps)]))
            return Condition(self._kinds[code], test, parameter, place, offset)
        key = (type_tree << TREE_BITS | value_tree) << 8 | code
        known = self._simple_conditions.get(key)
        if known is None:
            test = self._test(code, type_tree, value_tree, ())
            known = self._simple_conditions.add(key, [Condition(self._kinds[code], test, parameter, place, offset)])
        for condition in known:  # functions have the same few, and shared ones stay in the processor's cache
            if condition.parameter == parameter and condition.place == place and condition.offset == offset:
                return condition
        condition = Condition(self._kinds[code], known[0].test, parameter, place, offset)
        if len(known) < _SHARED_CONDITIONS:
            known.append(condition)
        return condition

    def _operation(self, reader: TreeReader) -> Operation:
        code, result_type, place, operand = _read_operation(reader)
        value = self._scalars.constant(operand) if operand else None
        return Operation(self._code_names[code], self._scalars.type_of(result_type), value, place != 0)

    def _test(self, code: i64, type_tree: i64, value_tree: i64, operations: tuple[Operation, ...]) -> Test:
        key = (self._code_names[code], self._scalars.type_of(type_tree), operations, self._scalars.constant(value_tree))
        test = self._tests.get(key)
        if test is None:
            test = self._tests[key] = Test(*key)
        return test

    def _read_predicate(self, stream: InputStream, clauses: i64 = 0) -> i64:
        clause = stream.uhwi()
        if clause == 0:
            return TRUE
        if clause & ~self._known_bits or clauses == MAX_CLAUSES:
            raise MalformedError("a predicate is too long, or names a condition that does not exist")
        return self._predicates.prepend(clause, self._read_predicate(stream, clauses + 1))

    def _read_call(self, edge: Edge, stream: InputStream) -> None:
        edge.size, edge.time, edge.loop_depth = _size(stream.uhwi()), _size(stream.uhwi()), _size(stream.uhwi())
        stream.uhwi()  # whether the result escapes
        edge.predicate = self._read_predicate(stream)
        arguments = stream.count()
        callee = edge.callee.prevailing or edge.callee
        if edge.is_direct and (not callee.definition or callee.uninlinable):
            stream.skip_numbers(2 * arguments)
            return
        chances, shared = ALWAYS_CHANGING, edge.arguments
        constant: i64 = 0  # the arguments that never change; -1 if any changes only sometimes
        for index in range(arguments):
            chance = stream.uhwi()
            if 0 <= chance < CERTAIN:
                if chances is ALWAYS_CHANGING:
                    chances = [CERTAIN] * arguments
                chances[index] = chance
                constant |= i64(-1) if chance or index > _SHARED_ARGUMENTS else 1 << index
            if stream.uhwi() & _LOCAL_AGGREGATE and index < len(shared):
                edge.arguments = shared.copy() if edge.arguments is shared else edge.arguments
                edge.arguments[index] = shared[index].copy()
                edge.arguments[index].is_local_aggregate = True
        if constant > 0:
            chances = self._chances.get(constant) or self._chances.add(constant, chances)
        edge.chances = chances
