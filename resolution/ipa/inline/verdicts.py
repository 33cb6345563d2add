"""Why a call was not inlined: GCC's `cgraph_inline_failed_t`, in one numbering for all releases."""

from typing import Final, NamedTuple

from mypy_extensions import i64


class Verdict(NamedTuple):
    name: str  # GCC's
    text: str


NOT_CONSIDERED: Final = 0
NOT_CANDIDATE: Final = 1
LARGE_FUNCTION: Final = 2
LARGE_STACK_FRAME: Final = 3
INSNS_SINGLE: Final = 4
INSNS_AUTO: Final = 5
UNIT_GROWTH: Final = 6
RECURSIVE: Final = 7
UNLIKELY_CALL: Final = 8
NOT_DECLARED_INLINE: Final = 9
INDIRECT: Final = 10
USES_COMDAT_LOCAL: Final = 11
CALLED_ONCE_INSNS: Final = 12
CALLED_ONCE_LOOP_DEPTH: Final = 13
# From here on, nothing that happens later can change the answer.
UNSPECIFIED: Final = 14
NOT_OPTIMIZED: Final = 15
NO_BODY: Final = 16
REDEFINED_EXTERN_INLINE: Final = 17
NOT_INLINABLE: Final = 18
OVERWRITABLE: Final = 19
MISMATCHED_DECLARATIONS: Final = 20
VARIADIC_THUNK: Final = 21
EH_PERSONALITY: Final = 22
TARGET_MISMATCH: Final = 23
OPTIMIZATION_MISMATCH: Final = 24
SANITIZE_MISMATCH: Final = 25
LIVE_PATCHING: Final = 26
MUST_REMAIN_IN_TU: Final = 27
UNREACHABLE: Final = 28
CALLBACK: Final = 29
DEEP_RECURSION: Final = 30
INTO_THUNK: Final = 31
TOO_DEEP: Final = 32

VERDICTS: Final = {
    NOT_CONSIDERED: Verdict("FUNCTION_NOT_CONSIDERED", "the call was not considered"),
    NOT_CANDIDATE: Verdict("FUNCTION_NOT_INLINE_CANDIDATE", "it is not declared inline (-fno-inline-small-functions)"),
    LARGE_FUNCTION: Verdict("LARGE_FUNCTION_GROWTH_LIMIT", "the caller would pass --param large-function-growth"),
    LARGE_STACK_FRAME: Verdict(
        "LARGE_STACK_FRAME_GROWTH_LIMIT", "the caller would pass --param large-stack-frame-growth"
    ),
    INSNS_SINGLE: Verdict("MAX_INLINE_INSNS_SINGLE_LIMIT", "it is too large for --param max-inline-insns-single"),
    INSNS_AUTO: Verdict("MAX_INLINE_INSNS_AUTO_LIMIT", "it is too large for --param max-inline-insns-auto"),
    UNIT_GROWTH: Verdict("INLINE_UNIT_GROWTH_LIMIT", "the program would pass --param inline-unit-growth"),
    RECURSIVE: Verdict("RECURSIVE_INLINING", "the call is recursive"),
    UNLIKELY_CALL: Verdict("UNLIKELY_CALL", "the call is cold, and the code would grow"),
    NOT_DECLARED_INLINE: Verdict("NOT_DECLARED_INLINED", "it is not declared inline, and the code would grow"),
    INDIRECT: Verdict("INDIRECT_UNKNOWN_CALL", "the call is indirect"),
    USES_COMDAT_LOCAL: Verdict("USES_COMDAT_LOCAL", "it calls a function that is local to its comdat group"),
    CALLED_ONCE_INSNS: Verdict("", "the caller would pass --param max-inline-functions-called-once-insns"),
    CALLED_ONCE_LOOP_DEPTH: Verdict("", "the call is deeper than --param max-inline-functions-called-once-loop-depth"),
    UNSPECIFIED: Verdict("UNSPECIFIED", "the compiler ruled the call out"),
    NOT_OPTIMIZED: Verdict("FUNCTION_NOT_OPTIMIZED", "it or its caller is not optimised"),
    NO_BODY: Verdict("BODY_NOT_AVAILABLE", "its body is not in the IR"),
    REDEFINED_EXTERN_INLINE: Verdict("REDEFINED_EXTERN_INLINE", "it is an extern inline function that was redefined"),
    NOT_INLINABLE: Verdict("FUNCTION_NOT_INLINABLE", "it is not inlinable (noinline, -fno-inline, setjmp or the like)"),
    OVERWRITABLE: Verdict("OVERWRITABLE", "another definition may take its place at run time"),
    MISMATCHED_DECLARATIONS: Verdict("LTO_MISMATCHED_DECLARATIONS", "the caller declares another return type for it"),
    VARIADIC_THUNK: Verdict("VARIADIC_THUNK", "the caller is a variadic thunk"),
    EH_PERSONALITY: Verdict("EH_PERSONALITY", "it and its caller handle exceptions in different languages"),
    TARGET_MISMATCH: Verdict("TARGET_OPTION_MISMATCH", "its target options do not fit its caller's"),
    OPTIMIZATION_MISMATCH: Verdict("OPTIMIZATION_MISMATCH", "its optimisation options do not fit its caller's"),
    SANITIZE_MISMATCH: Verdict("SANITIZE_ATTRIBUTE_MISMATCH", "it and its caller are sanitised differently"),
    LIVE_PATCHING: Verdict("EXTERN_LIVE_ONLY_STATIC", "it is exported (-flive-patching=inline-only-static)"),
    MUST_REMAIN_IN_TU: Verdict("MUST_REMAIN_IN_TU", "top-level asm ties it to its own unit"),
    UNREACHABLE: Verdict("UNREACHABLE", "the call can never run"),
    CALLBACK: Verdict("CALLBACK_EDGE", "the call is a callback from the OpenMP runtime"),
    DEEP_RECURSION: Verdict("", "the recursion is cold, too likely or past --param max-inline-recursive-depth"),
    INTO_THUNK: Verdict("", "the caller is a thunk, into which ltolink does not inline"),
    TOO_DEEP: Verdict("", "the copies would be nested deeper than ltolink goes"),
}


def is_final(verdict: i64) -> bool:
    return verdict >= UNSPECIFIED
