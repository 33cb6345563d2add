"""The part of a function's own command line that the interprocedural passes heed."""

from typing import Final, final

from mypy_extensions import i64

# Options that change what code means, one bit each.
WRAPV: Final = 1 << 0
TRAPV: Final = 1 << 1
PCC_STRUCT_RETURN: Final = 1 << 2
DEBUG: Final = 1 << 3  # -Og
DEVIRTUALIZE: Final = 1 << 4
EXCEPTIONS: Final = 1 << 5
NON_CALL_EXCEPTIONS: Final = 1 << 6
STRICT_ALIASING: Final = 1 << 7
SANE_NEW_DELETE: Final = 1 << 8
ROUNDING_MATH: Final = 1 << 9
TRAPPING_MATH: Final = 1 << 10
SIGNALING_NANS: Final = 1 << 11
SIGNED_ZEROS: Final = 1 << 12
MATH_ERRNO: Final = 1 << 13
UNSAFE_MATH: Final = 1 << 14
FINITE_MATH: Final = 1 << 15
CX_LIMITED_RANGE: Final = 1 << 16
CX_FORTRAN: Final = 1 << 17
ASSOCIATIVE_MATH: Final = 1 << 18
RECIPROCAL_MATH: Final = 1 << 19
INEXACT_BUILTINS: Final = 1 << 20

CAREFUL_MATH: Final = ROUNDING_MATH | TRAPPING_MATH | SIGNALING_NANS | SIGNED_ZEROS | MATH_ERRNO
LAX_MATH: Final = (
    UNSAFE_MATH | FINITE_MATH | CX_LIMITED_RANGE | CX_FORTRAN | ASSOCIATIVE_MATH | RECIPROCAL_MATH | INEXACT_BUILTINS
)


@final
class Limits:
    """The `--param`s, from their values by name."""

    def __init__(self, values: dict[str, int]) -> None:
        self.insns_single: Final[i64] = values["max-inline-insns-single"]
        self.insns_auto: Final[i64] = values["max-inline-insns-auto"]
        self.insns_small: Final[i64] = values["max-inline-insns-small"]
        self.insns_size: Final[i64] = values["max-inline-insns-size"]
        self.insns_recursive: Final[i64] = values["max-inline-insns-recursive"]
        self.insns_recursive_auto: Final[i64] = values["max-inline-insns-recursive-auto"]
        self.recursive_depth: Final[i64] = values["max-inline-recursive-depth"]
        self.recursive_depth_auto: Final[i64] = values["max-inline-recursive-depth-auto"]
        self.recursive_probability: Final[i64] = values["min-inline-recursive-probability"]
        self.hint_percent: Final[i64] = values["inline-heuristics-hint-percent"]
        self.min_speedup: Final[i64] = values["inline-min-speedup"]
        self.unit_growth: Final[i64] = values["inline-unit-growth"]
        self.large_unit: Final[i64] = values["large-unit-insns"]
        self.large_function: Final[i64] = values["large-function-insns"]
        self.large_function_growth: Final[i64] = values["large-function-growth"]
        self.large_frame: Final[i64] = values["large-stack-frame"]
        self.large_frame_growth: Final[i64] = values["large-stack-frame-growth"]
        self.comdat_sharing: Final[i64] = values["comdat-sharing-probability"]
        self.partial_entry_probability: Final[i64] = values["partial-inlining-entry-probability"]


# GCC's defaults, the same from 11 to 16.
DEFAULT_LIMITS: Final = {
    "max-inline-insns-single": 70,
    "max-inline-insns-auto": 15,
    "max-inline-insns-small": 0,
    "max-inline-insns-size": 0,
    "max-inline-insns-recursive": 450,
    "max-inline-insns-recursive-auto": 450,
    "max-inline-recursive-depth": 8,
    "max-inline-recursive-depth-auto": 8,
    "min-inline-recursive-probability": 10,
    "inline-heuristics-hint-percent": 200,
    "inline-min-speedup": 30,
    "inline-unit-growth": 40,
    "large-unit-insns": 10000,
    "large-function-insns": 2700,
    "large-function-growth": 100,
    "large-stack-frame": 256,
    "large-stack-frame-growth": 1000,
    "comdat-sharing-probability": 20,
    "partial-inlining-entry-probability": 70,
}
O3_LIMITS: Final = {
    "max-inline-insns-single": 200,
    "max-inline-insns-auto": 30,
    "inline-heuristics-hint-percent": 600,
    "inline-min-speedup": 15,
}


@final
class TargetOptions:
    """One object per target node. Where its layout is known, it tells which other targets can run its code."""

    def __init__(self, instruction_sets: int = 0, tuning: tuple[int, ...] = ()) -> None:
        self.instruction_sets: Final = instruction_sets  # one bit each
        self.tuning: Final = tuning  # what must be equal; empty if the layout is not known


@final
class FunctionOptions:
    """Functions with equal optimization nodes share one."""

    def __init__(self, level: i64, for_size: i64, flags: frozenset[str], limits: Limits) -> None:
        self.level: Final[i64] = level
        self.for_size: Final[i64] = for_size  # 1 for -Os, 2 for -Oz
        self.flags: Final = flags  # those that are on; empty if their places in the node are not known
        self.limits: Final = limits
        self.identity: i64 = 0  # equal for equal nodes, even if their units gave other limits
        self.semantics: i64 = 0
        self.inline_small_functions: Final = "-finline-small-functions" in flags
        self.inline_functions: Final = "-finline-functions" in flags
        self.inline_called_once: Final = "-finline-functions-called-once" in flags
        self.indirect_inlining: Final = "-findirect-inlining" in flags
        self.guess_branches: Final = "-fguess-branch-probability" in flags
        self.ipa_profile: Final = "-fipa-profile" in flags
        self.devirtualize: Final = "-fdevirtualize" in flags
        self.speculate: Final = "-fdevirtualize-speculatively" in flags
        self.speculate_stored: Final = "-fspeculatively-call-stored-functions" in flags
        self.uses_ranges: Final = "-ftree-vrp" in flags
        self.uses_aggregates: Final = "-ftree-fre" in flags


NO_OPTIONS: Final = FunctionOptions(0, 0, frozenset(), Limits(DEFAULT_LIMITS))
DEFAULT_TARGET: Final = TargetOptions()
