"""What the compiler recorded about each function and each call, so that the inliner need not read any body."""

from typing import TYPE_CHECKING, Final, final

from librt.vecs import append, vec
from mypy_extensions import i64

from resolution.ipa.inline import sreal
from resolution.ipa.inline.predicates import FIRST_CONDITION
from resolution.ipa.inline.values import Constant, ScalarType, Test, ValueRange

if TYPE_CHECKING:
    from resolution.callgraph import Edge, Node
    from resolution.ipa.devirt.classes import ClassType
    from resolution.ipa.devirt.contexts import Context

SIZE_SCALE: Final = 2  # tables count half instructions
CERTAIN: Final = 10_000  # as a probability
UNDESCRIBED: Final = -1  # as a number of uses: some are not calls

# Kinds of condition.
COMPARES: Final = 0
CHANGES: Final = 1  # the value differs from one run of the call to the next
IS_NOT_CONSTANT: Final = 2  # for __builtin_constant_p
IS_NOT_LOCAL_AGGREGATE: Final = 3  # it points at nothing that the caller could keep in registers

# Where a condition or an indirect call finds its value.
IN_PARAMETER: Final = 0
IN_AGGREGATE: Final = 1  # in a part of the parameter
IN_POINTEE: Final = 2  # in a part of what the parameter points at

# Kinds of argument.
UNKNOWN: Final = 0
CONSTANT: Final = 1
PASSED_ON: Final = 2  # one of the caller's own parameters
COMPUTED: Final = 3  # from one of them
ANCESTOR: Final = 4  # the address of a part of what one of them points at

# The fields of a row of a SizeTable.
SIZE: Final = 0
TIME: Final = 1
RUNS: Final = 2
VARIES: Final = 3
ROW: Final = 4
_MAX_ROWS: Final = 256


@final
class SizeTable:
    """Size and time, by the predicates under which code runs and under which it does not fold to a constant."""

    def __init__(self) -> None:
        self.cells: vec[i64] = vec[i64]()

    def make_room(self, rows: i64) -> None:
        """Of an empty table."""
        self.cells = vec[i64](capacity=rows * ROW)

    def add_row(self, size: i64, time: i64, runs: i64, varies: i64) -> None:
        self.cells = append(append(append(append(self.cells, size), time), runs), varies)

    def account(self, size: i64, time: i64, runs: i64, varies: i64) -> None:
        cells = self.cells
        if size == 0 and time == 0:
            return
        end: i64 = len(cells)
        row: i64 = 0
        while row < end and (cells[row + RUNS] != runs or cells[row + VARIES] != varies):
            row += ROW
        if row == _MAX_ROWS * ROW:
            row = 0  # the unconditional one
        elif row == end:
            self.add_row(size, time, runs, varies)
            return
        cells[row + SIZE] += size
        cells[row + TIME] = max(sreal.add(cells[row + TIME], time), 0)


@final
class Condition:
    def __init__(self, kind: i64, test: Test, parameter: i64, place: i64, offset: i64) -> None:
        self.kind: Final[i64] = kind
        self.test: Final = test  # of the other kinds, only the type and the operations count
        self.parameter: Final[i64] = parameter
        self.place: Final[i64] = place
        self.offset: Final[i64] = offset  # in bits


@final
class Parameter:
    def __init__(self, scalar_type: ScalarType, uses: i64, dereferenced: bool) -> None:
        self.type: Final = scalar_type
        self.uses: i64 = uses  # how many calls go through it or pass it on, or UNDESCRIBED
        self.dereferenced = dereferenced  # it is also loaded through
        self.is_called = False  # the target of some indirect call depends on it


@final
class Summary:
    """Of a function with all that has been inlined into it. Its size is on its node."""

    def __init__(self) -> None:
        # What is asked about the callee of each call comes first, and so shares the fewest cache lines.
        self.inlinable = False
        self.uses_floats = False
        self.calls_through_parameter = False  # whether any parameter `is_called`
        self.has_one_caller = False  # when the inliner began
        self.growth: i64 = 0  # of the program at that time, if every call were inlined
        self.cycle: i64 = 0  # equal, and not 0, for functions that were mutually recursive then
        self.own_size: i64 = 0  # before anything was inlined into it
        self.own_stack: i64 = 0
        self.stack: i64 = 0
        self.time: i64 = 0
        self.min_size: i64 = 0  # whatever the arguments; like GCC, we know it only once the function has changed
        self.condition_bits: i64 = 0
        self.comparisons: i64 = 0  # the bits of the conditions that compare
        self.changes: i64 = 0  # and of those about a change

        # The last estimate, which most calls share.
        self.known_truths: i64 = -1
        self.known_size: i64 = 0
        self.known_time: i64 = 0
        self.known_plain_time: i64 = 0

        self.loops: vec[i64] = vec[i64]()  # predicates under which a loop's bounds or stride are not constant
        self.asks_if_constant: vec[i64] = vec[i64]()  # the parameters that reach __builtin_constant_p
        self.height: i64 = 0  # how deep its inline copies are nested
        self.parameters: list[Parameter] = []
        self.conditions: list[Condition] = []
        self.body: Final = SizeTable()  # without the calls
        self.calls: SizeTable | None = None  # made on demand from the edges
        self.names: list[Node] = []  # the function and its aliases, once the inliner has begun

    def add_condition(self, condition: Condition) -> None:
        bit: i64 = 1 << FIRST_CONDITION + len(self.conditions)
        self.condition_bits |= bit
        self.comparisons |= bit if condition.kind == COMPARES else i64(0)
        self.changes |= bit if condition.kind == CHANGES else i64(0)
        self.conditions.append(condition)

    def note_call_through(self, parameter: i64) -> None:
        self.parameters[parameter].is_called = self.calls_through_parameter = True

    def copy(self) -> "Summary":
        other = Summary()
        other.inlinable, other.uses_floats, other.cycle = self.inlinable, self.uses_floats, self.cycle
        other.own_size, other.own_stack = self.own_size, self.own_stack
        other.stack, other.height = self.stack, self.height
        other.parameters = [Parameter(each.type, UNDESCRIBED, True) for each in self.parameters]
        for condition in self.conditions:
            other.add_condition(condition)
        other.body.cells = self.body.cells[:]
        other.loops = self.loops[:]
        other.asks_if_constant = self.asks_if_constant[:]
        return other


NO_SUMMARY: Final = Summary()  # of everything that has no body, and of all functions if nothing can be inlined


@final
class AddressUse:
    """A call passes `&symbol`. Once inlining has turned all its uses into direct ones, the reference can go."""

    def __init__(self, edge: "Edge", uses: i64) -> None:
        self.edge: Final = edge
        self.uses: i64 = uses
        self.latest_copy: AddressUse | None = None


@final
class Part:
    """A known part of an aggregate argument: a constant, or else one of the caller's parameters."""

    def __init__(self, offset: i64, value: Constant | None, parameter: i64) -> None:
        self.offset: Final[i64] = offset
        self.value: Final = value
        self.parameter: Final[i64] = parameter


NO_PARTS: Final[list[Part]] = []


@final
class Argument:
    """A jump function: an argument, in terms of the parameters of the outermost caller. Calls share equal ones."""

    def __init__(self) -> None:
        self.kind: i64 = UNKNOWN
        self.value: Constant | None = None
        self.address_use: AddressUse | None = None
        self.parameter: i64 = 0
        self.offset: i64 = 0  # of an ancestor, in bits
        self.pointee_preserved = False  # nothing has written to what the parameter points at
        self.is_local_aggregate = False
        self.parts = NO_PARTS
        self.parts_place: i64 = IN_AGGREGATE
        self.range: ValueRange | None = None
        self.context: Context | None = None

    def copy(self) -> "Argument":
        other = Argument()
        other.take_source(self)
        other.is_local_aggregate, other.range, other.context = self.is_local_aggregate, self.range, self.context
        other.parts, other.parts_place = self.parts, self.parts_place
        return other

    def is_plain(self) -> bool:
        return self.parts is NO_PARTS and self.context is None and self.address_use is None

    def take_source(self, other: "Argument") -> None:
        self.kind, self.value, self.address_use = other.kind, other.value, other.address_use
        self.parameter, self.offset, self.pointee_preserved = other.parameter, other.offset, other.pointee_preserved

    def value_at(self, place: i64, offset: i64) -> Constant | None:
        if place == IN_PARAMETER:
            return self.value
        if place == self.parts_place:
            for part in self.parts:
                if part.offset == offset:
                    return part.value
        return None


NO_ARGUMENTS: Final[list[Argument]] = []
ALWAYS_CHANGING: Final[list[int]] = []


@final
class CallTarget:
    """What is known of where an indirect call goes. Copies of the call share it."""

    def __init__(self) -> None:
        self.parameter: i64 = -1  # that holds the function's address, or the object
        self.place: i64 = IN_PARAMETER
        self.offset: i64 = 0
        self.unmodified = False  # the place still holds what it did on entry
        self.is_const = False
        self.is_pure = False
        self.usual_function: Node | None = None  # the only one that is ever stored in the field that it is loaded from
        # Of a virtual call.
        self.class_type: ClassType | None = None
        self.slot: i64 = 0
        self.context: Context | None = None

    def through(self, parameter: i64, offset: i64, unmodified: bool) -> "CallTarget":
        other = CallTarget()
        other.parameter, other.place, other.offset, other.unmodified = parameter, self.place, offset, unmodified
        other.is_const, other.is_pure = self.is_const, self.is_pure
        other.class_type, other.slot, other.context = self.class_type, self.slot, self.context
        return other


UNKNOWN_TARGET: Final = CallTarget()
