"""Calls that appear only as code is generated, when LTO has already settled what stays."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Final, NamedTuple

from resolution.callgraph import Node
from resolution.checks.subject import Subject, listing
from resolution.diagnostics import Severity
from resolution.resolver.inputs import FileKind, InputFile
from resolution.symbols import SymbolKind

_LIBC_NAMES: Final = (
    "memcpy memmove memset memcmp strlen strcpy stpcpy calloc puts putchar fputs fputc fwrite sincos sincosf "
    "__stack_chk_fail __stack_chk_fail_local __stack_chk_guard _Unwind_Resume __tls_get_addr"
)
_LIBC: Final = frozenset(_LIBC_NAMES.split())
# The routines of libgcc whose calls a `CallFinder` can foresee.
_FORESEEN_NAMES: Final = (
    "__divti3 __udivti3 __modti3 __umodti3 __divdi3 __udivdi3 __moddi3 __umoddi3 __aeabi_ldivmod __aeabi_uldivmod "
    "__popcountsi2 __popcountdi2"
)
_FORESEEN: Final = frozenset(_FORESEEN_NAMES.split())
# libgcc names its routines for an operation and machine modes, as in __udivti3 and __floatsidf.
_LIBGCC: Final = (
    r"__(u?div|u?mod|u?divmod|mul|add|sub|neg|ash[lr]|lshr|u?cmp|eq|ne|[gl][et]|unord|powi|fix(uns)?|float(un)?|extend"
    r"|trunc|popcount|parity|clz|ctz|clrsb|ffs|bswap)v?([sdt]i|[hsdxt][fc]){1,2}[234]?|__aeabi_\w+"
)


class LateCall(NamedTuple):
    caller: Node
    cause: str  # such as "copies 40,000 bytes"
    source: str
    is_certain: bool


class _Trouble(NamedTuple):
    """What goes wrong if the routine is called."""

    text: str
    cure: str
    is_fatal: bool
    symbols: list[str]
    files: list[str]


# Given some routines, it finds a call to each that it can. It also says whether it has looked at all the code.
CallFinder = Callable[[set[str]], tuple[dict[str, LateCall], bool]]


def _is_routine(name: str) -> bool:
    return name in _LIBC or (name.startswith("__") and re.fullmatch(_LIBGCC, name) is not None)


def check_late_calls(subject: Subject, find_calls: CallFinder) -> None:
    graph = subject.graph
    if graph is None or graph.options.incremental:
        return
    # Calls to builtins are in the callgraph, but mostly not in the table that the linker reads.
    calls = {
        node.name: LateCall(node.callers[0].caller, "calls it as a builtin", "", True)
        for node in graph.table.nodes
        if node.builtin and node.callers and (node.external or node.transparent_alias)
    }
    symbols = subject.resolver.symbols
    troubles: dict[str, _Trouble] = {}
    defined_in_ir = [
        mention.name
        for file in subject.resolver.answers
        for mention in file.symbols
        if not mention.comdat and not mention.is_reference and _is_routine(mention.name)
    ]
    for name in dict.fromkeys([*calls, *sorted(_LIBC | _FORESEEN), *defined_in_ir]):
        symbol = symbols.get(name)
        winner = None if symbol is None else symbol.winner
        trouble = None
        if winner is not None and winner.file.kind is FileKind.IR:
            trouble = _lost_definition(subject, name)
        elif winner is None and name not in subject.undefined:
            trouble = _late_member(subject, name)
        if trouble is not None:
            troubles[name] = trouble
    if not troubles:
        return
    unseen = set(troubles) - set(calls)
    foreseen, saw_all = find_calls(unseen) if unseen else ({}, True)
    calls.update(foreseen)
    for name, trouble in troubles.items():
        if name in calls:
            _report(subject, name, calls[name], trouble)
    doubtful = [name for name in defined_in_ir if name in troubles and name not in calls and name.startswith("__")]
    doubtful = [name for name in doubtful if name not in _FORESEEN and name not in _LIBC]
    _report_doubtful(subject, doubtful if saw_all else [name for name in troubles if name not in calls], troubles)


def _report(subject: Subject, name: str, call: LateCall, trouble: _Trouble) -> None:
    caller = subject.quote(call.caller.name)
    place = f"{subject.file_of(call.caller)} ({call.source})" if call.source else subject.place(call.caller)
    message = (
        f"{caller} in {place} {call.cause}, which {'becomes' if call.is_certain else 'may become'} a call to "
        f"'{name}' only as code is generated; {trouble.text}; {trouble.cure}"
    )
    severity = subject.unresolved_severity if call.is_certain and trouble.is_fatal else Severity.WARNING
    files = [*trouble.files, subject.file_of(call.caller)]
    subject.report("late-call", severity, message, [name, *trouble.symbols, call.caller.name], files)


def _report_doubtful(subject: Subject, names: list[str], troubles: dict[str, _Trouble]) -> None:
    if names:
        first = troubles[names[0]]
        quoted = listing([subject.quote(name) for name in names])
        message = f"GCC may emit calls to {quoted} as it generates code; {first.text}; {first.cure}"
        subject.report("late-call", Severity.NOTE, message, names, [f for name in names for f in troubles[name].files])


def _lost_definition(subject: Subject, name: str) -> _Trouble | None:
    node = subject.definition(name)
    if node is None or subject.stays_global(node):
        return None
    outcome = subject.outcome(node)
    return _Trouble(
        f"LTO sees no such use of {subject.describe(node)}, and {subject.loss(node)}",
        f"mark it __attribute__((used)), link with -Wl,-u,{name}, or compile it with -fno-lto",
        outcome is None and not subject.options.hosted and not _has_substitute(subject, name),
        [],
        [subject.file_of(node)],
    )


def _has_substitute(subject: Subject, name: str) -> bool:
    """Whether a library will quietly stand in for a definition that LTO removes."""
    if any(loss.definition.file.kind is FileKind.SHARED for loss in subject.resolver.symbols[name].losers):
        return True
    return any(member.kind is FileKind.REGULAR for member in subject.members_defining(name))


def _late_member(subject: Subject, routine: str) -> _Trouble | None:
    """Follows the members that a late call extracts, to the first thing that they cannot have."""
    resolver = subject.resolver
    pending: list[tuple[str, InputFile | None]] = [(routine, None)]
    seen = {routine}
    for name, needer in pending:
        symbol = resolver.symbols.get(name)
        cure = f"link with -Wl,-u,{routine}"
        needs = f"that extracts {needer.name}, which needs '{name}'" if needer else ""
        files = [needer.name] if needer else []
        if symbol is not None and symbol.winner is not None:
            node = subject.definition(name)
            if node is not None and not subject.stays_global(node):
                text = f"{needs} in {subject.place(node)}, but by then LTO {subject.loss(node)}"
                is_fatal = not _has_substitute(subject, name)
                cure += f", or mark '{name}' __attribute__((used))"
                return _Trouble(text, cure, is_fatal, [name], [subject.file_of(node), *files])
            continue
        members = subject.members_defining(name)
        if members and members[0].kind is FileKind.IR:
            text = f"{members[0].name} defines it, but as LTO bytecode, which is of no use once LTO is over"
            is_fatal = not subject.options.hosted and all(member.kind is FileKind.IR for member in members)
            cure += ", or compile that member with -fno-lto"
            return _Trouble(f"{needs}; {text}" if needer else text, cure, is_fatal, [name], [members[0].name, *files])
        for mention in members[0].symbols if members else []:
            if mention.kind is SymbolKind.UNDEF and mention.name not in seen:
                seen.add(mention.name)
                pending.append((mention.name, members[0]))
    return None
