"""Reads `.jmpfuncs`: how each function uses its parameters, what each call passes, and where indirect calls may go."""

from typing import Final, final

from mypy_extensions import i64

from ldplugin.gcc import shapes
from ldplugin.gcc.class_hierarchy import ClassReader
from ldplugin.gcc.node_format import streamed
from ldplugin.gcc.node_reader import summarized_functions
from ldplugin.gcc.scalars import POINTER_TYPES, Scalars
from ldplugin.gcc.stream import InputStream, MalformedError
from ldplugin.gcc.tree_reader import TreeReader
from ldplugin.gcc.trees import NULL_TREE, TREE_BITS
from ldplugin.gcc.unit import Unit
from resolution.callgraph import Edge, Node
from resolution.int_maps import IntMap
from resolution.ipa.devirt.contexts import Context, Enclosing
from resolution.ipa.inline import summary
from resolution.ipa.inline.summary import (
    NO_ARGUMENTS,
    NO_PARTS,
    UNDESCRIBED,
    AddressUse,
    Argument,
    CallTarget,
    Parameter,
    Part,
    Summary,
)
from resolution.ipa.inline.values import Constant, Intervals, ScalarType, ValueRange

# Kinds of jump function.
_UNKNOWN: Final = 0
_CONST: Final = 1
_PASS_THROUGH: Final = 2
_LOAD_AGG: Final = 3
_ANCESTOR: Final = 4

# Kinds of range.
_ANTI_RANGE: Final = 3
_NAN_RANGE: Final = 4
_REAL_NUMBERS: Final = 4

# Flags of a context.
_INVALID: Final = 1
_IN_CONSTRUCTION: Final = 2
_MAYBE_DERIVED: Final = 4
_GUESS_MAYBE_DERIVED: Final = 8
_DYNAMIC: Final = 16
_HAS_TYPE: Final = 32
_HAS_OFFSET: Final = 64
_HAS_GUESS: Final = 128

# Kinds of indirect call, from GCC 16 on.
_SIMPLE_CALL: Final = 1
_VIRTUAL_CALL: Final = 2

_MAX_NUMBER: Final = 1 << 40
_KINDS: Final = summary.ANCESTOR + 1
_MAX_SHARED_SOURCE: Final = 255


def _number(value: i64) -> i64:
    """An offset or an index."""
    if not -_MAX_NUMBER < value < _MAX_NUMBER:
        return _MAX_NUMBER
    return value


@final
class JumpFunctionReader:
    def __init__(self, scalars: Scalars, classes: ClassReader | None) -> None:
        release = scalars.trees.release
        self._scalars: Final = scalars
        self._classes: Final = classes
        self._major: Final[i64] = release.major
        self._nop: Final[i64] = release.code_of["nop_expr"]
        self._is_unary: Final = [code.tree_class == "unary" for code in release.tree_codes]
        self._const_call: Final[i64] = release.indirect_edge_flags.mask("const")
        self._pure_call: Final[i64] = release.indirect_edge_flags.mask("pure")
        self._blank: Final = Argument()
        self._current: Final = Argument()  # the one being read
        self._string: Constant | None = None
        self._shared: Final[IntMap[Argument]] = IntMap()
        self._by_record: Final[dict[bytes, list[Argument]]] = {}  # of the unit being read
        self._by_constant: Final[dict[Constant, Argument]] = {}
        self._by_intervals: Final[dict[tuple[tuple[int, int], ...], ValueRange]] = {}
        self._by_bounds: Final[dict[tuple[ScalarType, bytes], ValueRange | None]] = {}
        self._by_bound_trees: Final[IntMap[ValueRange]] = IntMap()
        self._stored: Final[dict[tuple[int, int], Node | None]] = {}  # by record and offset; None if several are
        self._loaded: Final[list[tuple[CallTarget, tuple[int, int]]]] = []

    def read(self, unit: Unit, reader: TreeReader) -> None:
        stream = reader.stream
        self._by_record.clear()
        for node in summarized_functions(unit, stream):
            if node.prevailing is None:
                self._read_function(node, reader)
            else:
                self._skip_function(node, reader)
        if self._major >= 16:
            self._read_stored_functions(reader)

    def finish(self) -> None:
        """Once all units are read."""
        for target, field in self._loaded:
            target.usual_function = self._stored.get(field)

    def _skip_function(self, node: Node, reader: TreeReader) -> None:
        origin = streamed(node)
        self._read_parameters(None, reader)
        for call in range(origin.calls):
            self._read_arguments(None, reader)
            if call >= origin.calls - origin.indirect_calls:
                self._read_target(reader, False)

    def _read_function(self, node: Node, reader: TreeReader) -> None:
        function = node.summary = Summary()
        self._read_parameters(function, reader)
        for edge in reversed(node.callees):
            callee = edge.callee.prevailing or edge.callee
            wanted = callee is node or (callee.definition and not callee.uninlinable)  # recursion, for modref
            self._read_arguments(edge if wanted else None, reader)
        for edge in reversed(node.indirect_calls):
            self._read_arguments(edge, reader)
            target = edge.target = self._read_target(reader, True)
            target.is_const = edge.indirect_flags & self._const_call != 0
            target.is_pure = edge.indirect_flags & self._pure_call != 0
            if 0 <= target.parameter < len(function.parameters):
                function.note_call_through(target.parameter)

    def _read_parameters(self, function: Summary | None, reader: TreeReader) -> None:
        stream = reader.stream
        count = stream.count()
        stream.skip_numbers(count)  # what it costs to pass each
        stream.open_bitpack()
        dereferenced: list[bool] = []
        for _parameter in range(count):
            dereferenced.append(self._major >= 12 and stream.bits(1) != 0)
            stream.bits(1)  # whether it is used at all
        for index in range(count):
            uses, tree = stream.hwi(), reader.read_tree()
            if function is not None:
                uses = uses if 0 <= uses < _MAX_NUMBER else i64(UNDESCRIBED)
                function.parameters.append(Parameter(self._scalars.type_of(tree), uses, dereferenced[index]))

    def _read_arguments(self, edge: Edge | None, reader: TreeReader) -> None:
        stream = reader.stream
        start, head = stream.pos, stream.uhwi()
        count = stream.bounded(head >> 1)
        is_own = False
        argument, wanted = self._current, edge is not None
        arguments = [self._blank] * count if wanted and count else NO_ARGUMENTS
        for index in range(count):
            if wanted:
                argument.take_source(self._blank)
                argument.parts, argument.range = NO_PARTS, None
            self._read_source(argument, edge, reader)
            parts = stream.count()
            if parts:
                self._read_parts(argument, parts, reader, wanted)
            self._read_range(argument, reader, wanted)
            argument.context = self._read_context(reader, wanted) if head & 1 else None
            if wanted:
                arguments[index] = self._kept(argument)
                is_own = is_own or argument.address_use is not None
        if edge is not None and count:
            # Many calls pass the same, and what they share stays in the processor's cache.
            edge.arguments = (
                arguments if is_own else self._by_record.setdefault(stream.data[start : stream.pos], arguments)
            )

    def _kept(self, argument: Argument) -> Argument:
        """Most arguments are one of a few, such as an unknown pointer that is not null."""
        value, known = argument.value, argument.range
        if not argument.is_plain() or argument.offset or (value is not None and known is not None):
            return argument.copy()
        if value is not None:
            kept = self._by_constant.get(value)
            if kept is None:
                kept = self._by_constant[value] = argument.copy()
            return kept
        source = (argument.parameter * _KINDS + argument.kind) << 1 | (1 if argument.pointee_preserved else 0)
        if source > _MAX_SHARED_SOURCE:
            return argument.copy()
        key = (i64(0) if known is None else known.number) * (_MAX_SHARED_SOURCE + 1) + source
        return self._shared.get(key) or self._shared.add(key, argument.copy())

    def _read_source(self, argument: Argument, edge: Edge | None, reader: TreeReader) -> None:
        stream = reader.stream
        head = stream.uhwi()
        kind = head >> 1
        if kind == _CONST:
            tree = reader.read_tree()
            if edge is not None:
                self._set_constant(argument, edge, tree, head & 1 != 0)
        elif kind == _PASS_THROUGH:
            code = stream.uhwi()
            if code != self._nop and self._major >= 15:
                reader.read_tree()  # the type of the operation
            if not self._is_unary[code]:
                reader.read_tree()
            argument.parameter = abs(_number(stream.uhwi()))
            argument.kind = summary.PASSED_ON if code == self._nop else summary.COMPUTED
            argument.pointee_preserved = code == self._nop and stream.uhwi() & 1 != 0
        elif kind == _ANCESTOR:
            argument.kind = summary.ANCESTOR
            argument.offset = _number(stream.uhwi())
            argument.parameter = abs(_number(stream.uhwi()))
            argument.pointee_preserved = stream.uhwi() & 1 != 0
        elif kind != _UNKNOWN:
            raise MalformedError(f"{kind} is not a kind of jump function")

    def _set_constant(self, argument: Argument, edge: Edge, tree: i64, is_address: bool) -> None:
        trees = self._scalars.trees
        argument.kind = summary.CONSTANT
        if is_address and trees.kind(tree) == shapes.STRING:  # which one makes no difference to a callee's conditions
            argument.value = self._string = self._string or self._scalars.address_of(tree)
            return
        value = argument.value = self._scalars.address_of(tree) if is_address else self._scalars.constant(tree)
        symbol = value.symbol
        if symbol is not None and (symbol.is_function or (self._major >= 12 and not symbol.external)):
            operand = tree if is_address else trees.reference(tree, shapes.FIRST_OPERAND)
            if trees.kind(operand) >= shapes.VAR_DECL:
                argument.address_use = AddressUse(edge, 1)

    def _read_parts(self, argument: Argument, count: i64, reader: TreeReader, wanted: bool) -> None:
        """Only those are kept that inlining alone can turn into constants."""
        stream = reader.stream
        argument.parts_place = summary.IN_POINTEE if stream.uhwi() & 1 else summary.IN_AGGREGATE
        parts: list[Part] = []
        for _part in range(count):
            reader.read_tree()
            offset, kind = _number(stream.uhwi()), stream.uhwi()
            if kind == _CONST:
                tree = reader.read_tree()
                if wanted:
                    parts.append(Part(offset, self._scalars.constant(tree), 0))
            elif kind in (_PASS_THROUGH, _LOAD_AGG):
                code, parameter = stream.uhwi(), abs(_number(stream.uhwi()))
                if code != self._nop and self._major >= 15:
                    reader.read_tree()
                if not self._is_unary[code]:
                    reader.read_tree()
                if kind == _LOAD_AGG:
                    reader.read_tree()
                    stream.skip_numbers(2)
                elif code == self._nop:
                    parts.append(Part(offset, None, parameter))
            elif kind != _UNKNOWN:
                raise MalformedError(f"{kind} is not a kind of jump function")
        argument.parts = parts

    def _read_range(self, argument: Argument, reader: TreeReader, wanted: bool) -> None:
        stream = reader.stream
        if self._major < 14 and stream.uhwi() & 1:  # which bits are known
            _skip_wide_integers(stream, 2)
        if not stream.uhwi() & 1:
            return
        if self._major >= 14:
            argument.range = self._read_intervals(reader, wanted)
            return
        is_anti = stream.hwi() == _ANTI_RANGE
        low, high = reader.read_tree(), reader.read_tree()
        if wanted and argument.value is None:
            key = (low << TREE_BITS | high) << 1 | (1 if is_anti else 0)
            argument.range = self._by_bound_trees.get(key)
            if argument.range is None:
                found = argument.range = self._range_between(low, high, is_anti)
                if found is not None:
                    self._by_bound_trees.add(key, found)

    def _range_between(self, low_tree: i64, high_tree: i64, is_anti: bool) -> ValueRange | None:
        low, high = self._scalars.constant(low_tree), self._scalars.constant(high_tree)
        whole = low.type
        if not whole.is_whole or low.symbol is not None or high.type is not whole:
            return None
        outside = [(whole.lowest, low.value - 1), (high.value + 1, whole.highest)]
        return self._range(outside if is_anti else [(low.value, high.value)])

    def _range(self, intervals: Intervals) -> ValueRange | None:
        key = tuple([(low, high) for low, high in intervals if low <= high])
        if key and key not in self._by_intervals:
            self._by_intervals[key] = ValueRange(len(self._by_intervals) + 1, list(key))
        return self._by_intervals.get(key)

    def _read_intervals(self, reader: TreeReader, wanted: bool) -> ValueRange | None:
        stream = reader.stream
        kind = stream.hwi()
        tree = reader.read_tree()
        code = reader.trees.code_name(tree)
        if code == "real_type":
            stream.skip_numbers(1 if kind == _NAN_RANGE else 1 + 2 * _REAL_NUMBERS)
            return None
        pairs = 1 if self._major >= 15 and code in POINTER_TYPES else stream.count()
        start = stream.pos
        _skip_wide_integers(stream, 2 * pairs)
        bounds = stream.data[start : stream.pos]
        _skip_wide_integers(stream, 2)  # which bits are known
        if not wanted:
            return None
        whole = self._scalars.type_of(tree)
        key = (whole, bounds)
        if key not in self._by_bounds:
            numbers = InputStream(bounds)
            intervals = [(_wide_integer(numbers, whole), _wide_integer(numbers, whole)) for _pair in range(pairs)]
            self._by_bounds[key] = self._range(intervals) if whole.is_whole else None
        return self._by_bounds[key]

    def _read_context(self, reader: TreeReader, wanted: bool) -> Context | None:
        stream = reader.stream
        flags = stream.uhwi()
        known_type = reader.read_tree() if flags & _HAS_TYPE else i64(NULL_TREE)
        offset = _number(stream.hwi()) if flags & _HAS_OFFSET else i64(0)
        guess_type = reader.read_tree() if flags & _HAS_GUESS else i64(NULL_TREE)
        guess_offset = _number(stream.hwi()) if flags & _HAS_GUESS else i64(0)
        classes = self._classes
        if not wanted or classes is None or flags & _INVALID or not (known_type or guess_type):
            return None
        known = guess = None
        if known_type:
            known = Enclosing(classes.class_of(known_type), offset, flags & _MAYBE_DERIVED != 0)
        if guess_type:
            guess = Enclosing(classes.class_of(guess_type), guess_offset, flags & _GUESS_MAYBE_DERIVED != 0)
        return Context(known, guess, flags & _IN_CONSTRUCTION != 0, flags & _DYNAMIC != 0)

    def _read_target(self, reader: TreeReader, wanted: bool) -> CallTarget:
        if self._major >= 16:
            return self._read_target_by_kind(reader, wanted)
        stream = reader.stream
        target = CallTarget()
        target.parameter = _number(stream.hwi())
        stream.open_bitpack()
        is_virtual, in_aggregate, _, by_reference = stream.bits(1), stream.bits(1), stream.bits(1), stream.bits(1)
        unmodified, vptr_changed = stream.bits(1), stream.bits(1)
        if in_aggregate or is_virtual:
            target.offset = _number(stream.hwi())
        if is_virtual:
            self._read_method(target, reader, wanted, vptr_changed != 0)
            target.context = self._read_context(reader, wanted)
        elif in_aggregate:
            target.place = summary.IN_POINTEE if by_reference else summary.IN_AGGREGATE
            target.unmodified = unmodified != 0
        return target

    def _read_target_by_kind(self, reader: TreeReader, wanted: bool) -> CallTarget:
        stream = reader.stream
        target = CallTarget()
        kind = stream.uhwi()
        if kind == _VIRTUAL_CALL:
            vptr_changed = stream.uhwi() & 1 != 0
            target.parameter = _number(stream.hwi())
            target.context = self._read_context(reader, wanted)
            self._read_method(target, reader, wanted, vptr_changed)
            target.offset = _number(stream.hwi())
        elif kind == _SIMPLE_CALL:
            stream.open_bitpack()
            in_aggregate, _, from_record, by_reference = stream.bits(1), stream.bits(1), stream.bits(1), stream.bits(1)
            target.unmodified = stream.bits(1) != 0
            target.parameter = _number(stream.hwi())
            if in_aggregate:
                target.place = summary.IN_POINTEE if by_reference else summary.IN_AGGREGATE
                target.offset = _number(stream.hwi())
            if from_record:
                self._loaded.append((target, (reader.read_tree(), stream.uhwi())))
        return target

    def _read_method(self, target: CallTarget, reader: TreeReader, wanted: bool, vptr_changed: bool) -> None:
        target.slot = _number(reader.stream.hwi())
        tree = reader.read_tree()
        target.unmodified = not vptr_changed
        class_type = self._classes.class_of(tree) if wanted and tree and self._classes is not None else None
        if class_type is not None and class_type.layout is not None:
            target.class_type = class_type
        else:
            target.parameter = -1

    def _read_stored_functions(self, reader: TreeReader) -> None:
        stream = reader.stream
        for _function in range(stream.count()):  # the ranges of return values
            stream.uhwi()
            self._read_range(self._current, reader, False)
        for _store in range(stream.count()):
            record, function = reader.read_tree(), self._scalars.node_of(reader.read_tree())
            field = (int(record), int(stream.uhwi()))
            self._stored[field] = function if self._stored.get(field, function) is function else None


def _skip_wide_integers(stream: InputStream, count: i64) -> None:
    for _integer in range(count):
        stream.uhwi()  # the precision
        stream.skip_numbers(stream.count())


def _wide_integer(stream: InputStream, whole: ScalarType) -> int:
    stream.uhwi()
    words = [int(stream.hwi()) for _word in range(stream.count())]
    value = words.pop() if words else 0
    for word in reversed(words):
        value = value << 64 | word % 2**64
    return whole.wrapped(value)
