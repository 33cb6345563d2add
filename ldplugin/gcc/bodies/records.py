"""A function's section as numbers and trees, with no object per statement: what the reader gives to its users."""

from typing import Final, NamedTuple, final

from librt.vecs import vec
from mypy_extensions import i64

# The fields of an edge of the CFG. Blocks are named by their indices.
SOURCE: Final = 0
TARGET: Final = 1
EDGE_FLAGS: Final = 2
PROBABILITY: Final = 3
EDGE: Final = 4

ENTRY_BLOCK: Final = 0
EXIT_BLOCK: Final = 1
END_OF_BLOCKS: Final = -1
ALWAYS: Final = 1 << 27  # as a probability; a larger one is unknown

# The fields of a block.
INDEX: Final = 0
COUNT: Final = 1
END: Final = 2  # where its statements end, and those of the next block start
BLOCK: Final = 3

# The fields of a statement. Its operands follow; those of a PHI are its result, and then values with their blocks.
KIND: Final = 0
SUBCODE: Final = 1
IS_VOLATILE: Final = 2
FILE: Final = 3
LINE: Final = 4
COLUMN: Final = 5
SCOPE: Final = 6
LANDING_PAD: Final = 7
DETAIL: Final = 8  # a call's function type or internal function, the region of a `resx`, or an index into `asms`
OPERAND_COUNT: Final = 9
OPERANDS: Final = 10

# Kinds of statement. Those from RESX on have no operands, or have more than their operands.
ASSIGN: Final = 0
DEBUG: Final = 1
COND: Final = 2
RETURN: Final = 3
SWITCH: Final = 4
LABEL: Final = 5
GOTO: Final = 6
NOP: Final = 7
RESX: Final = 8
EH_DISPATCH: Final = 9
PREDICT: Final = 10
CALL: Final = 11
ASM: Final = 12
EH_MUST_NOT_THROW: Final = 13
TRANSACTION: Final = 14
PHI: Final = 15
_KINDS_IN_ORDER: Final = """
    assign debug cond return switch label goto nop resx eh_dispatch predict call asm eh_must_not_throw transaction phi
"""
KIND_NAMES: Final = _KINDS_IN_ORDER.split()

CALL_INTERNAL: Final = 1 << 6  # in the subcode

# Kinds of exception region.
TRY: Final = 1
ALLOWED_EXCEPTIONS: Final = 2
MUST_NOT_THROW: Final = 3
REGION_NAMES: Final = ("cleanup", "try", "allowed_exceptions", "must_not_throw")

_FUNCTION_FLAGS_IN_ORDER: Final = """
    is_thunk has_local_explicit_reg_vars returns_pcc_struct returns_struct can_throw_non_call_exceptions
    can_delete_dead_exceptions always_inline_functions_inlined after_inlining stdarg has_nonlocal_label
    has_forced_label_in_static calls_alloca calls_setjmp calls_eh_return has_force_vectorize_loops has_simduid_loops
"""


def function_flag_names(major: i64) -> list[str]:
    """The flags of `struct function`, from the lowest bit."""
    later = ["has_musttail", "has_unroll"] if major >= 15 else []
    return [*_FUNCTION_FLAGS_IN_ORDER.split(), *later, *(["assume_function"] if major >= 13 else [])]


class AsmRecord(NamedTuple):
    text: bytes
    outputs: int
    inputs: int
    clobbers: int


@final
class LoopRecord:
    def __init__(self, header: i64, max_iterations: int | None, hints: bytes) -> None:
        self.header: Final[i64] = header
        self.max_iterations: Final = max_iterations
        self.hints: Final = hints  # as streamed: what pragmas and options allow


@final
class RegionRecord:
    def __init__(self, index: i64, kind: i64, outer: i64) -> None:
        self.index: Final[i64] = index
        self.kind: Final[i64] = kind
        self.outer: Final[i64] = outer
        self.handlers: Final[list[tuple[int, int]]] = []  # each a list of types, and a label
        self.failure: i64 = 0


@final
class BodyRecords:
    def __init__(self) -> None:
        self.result: i64 = 0
        self.parameters: vec[i64] = vec[i64]()
        self.has_code = False  # a thunk has none
        self.static_chain: i64 = 0
        self.locals: vec[i64] = vec[i64]()
        self.flags: i64 = 0
        self.start: tuple[i64, i64, i64] = (0, 0, 0)  # a file, a line and a column
        self.end: tuple[i64, i64, i64] = (0, 0, 0)
        self.edges: vec[i64] = vec[i64]()
        self.layout: vec[i64] = vec[i64]()  # the indices of the blocks, in the order of the code
        self.loops: Final[list[LoopRecord]] = []
        self.ssa_names: vec[i64] = vec[i64]()
        self.regions: Final[list[RegionRecord]] = []
        self.landing_pads: Final[list[tuple[int, int, int]]] = []  # each an index, a region and a label
        self.blocks: vec[i64] = vec[i64]()
        self.statements: vec[i64] = vec[i64]()
        self.asms: Final[list[AsmRecord]] = []
