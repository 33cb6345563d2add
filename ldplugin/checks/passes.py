"""The checks, in order. Those that can name the cause of an undefined symbol come before those that leave it be."""

from functools import partial
from typing import Final

from ldplugin.checks.sources import source_of
from ldplugin.result import Link
from resolution.callgraph import SymbolTable
from resolution.checks.archives import check_archives
from resolution.checks.balance import check_balance
from resolution.checks.contests import check_contests
from resolution.checks.label_tables import split_label_tables
from resolution.checks.late_calls import LateCall, check_late_calls
from resolution.checks.linker_uses import check_linker_uses, check_wraps
from resolution.checks.subject import Subject
from resolution.diagnostics import UNDEFINED, Diagnostic, Severity

# These leave nothing to plan, so they stay even if disabled: the link would else seem to have succeeded.
_STOPPING: Final = (
    "alias-cycle",
    "archive-no-index",
    "duplicate-symbol",
    "kind-mismatch",
    "mixed-ir",
    "tls-mismatch",
    "version-mismatch",
)
_CLASHES: Final = ("kind-mismatch", "tls-mismatch")


def diagnose(link: Link, disabled: frozenset[str]) -> list[Diagnostic]:
    subject = _subject(link)
    check_archives(subject)
    if (
        link.bitcode is None and link.resolved.preview is None
    ):  # LLVM reads asm, and is told of --wrap and of the runtime's routines
        _check_gcc(subject, link, disabled)
    check_contests(subject)
    if link.partitioning is not None and link.bitcode is None and link.resolved.preview is None:
        check_balance(subject, link.partitioning.parameters.min_size, _is_serial(link))

    has_cause = {name for name, code in subject.explained.items() if code not in disabled}
    earlier = [
        _with_sources(subject, found) if found.code in _CLASHES else found
        for found in link.diagnostics
        if found.code != UNDEFINED or has_cause.isdisjoint(found.symbols)
    ]
    return [
        found
        for found in [*earlier, *subject.found]
        if found.code not in disabled
        or (link.plan is None and found.severity is Severity.ERROR and found.code in _STOPPING)
    ]


def _subject(link: Link) -> Subject:
    graph, program = link.graph, link.program
    history = program.table if program else graph.table if graph else SymbolTable()
    names = program.unit_names if program else graph.unit_names if graph else []
    resolver = link.resolved.resolver
    subject = Subject(resolver, graph, history, names, link.plan, partial(source_of, link), link.diagnostics)
    subject.algorithm = link.partitioning.algorithm if link.partitioning else ""
    return subject


def _link_options(link: Link) -> list[str]:
    return link.command.driver.options if link.command.driver else []


def _check_gcc(subject: Subject, link: Link, disabled: frozenset[str]) -> None:
    from ldplugin.checks.asm_texts import check_asm
    from ldplugin.checks.declarations import DeclarationCheck, severity_of
    from ldplugin.checks.enums import check_enums
    from ldplugin.checks.unseen import check_asm_in_members, check_indirect_libraries, check_lost_machine_code
    from ldplugin.checks.versions import check_readers

    program, options = link.program, _link_options(link)
    if program is not None:
        check_readers(subject, link, program.units)
        DeclarationCheck(subject, program, options).run()
        if "odr-violation" not in disabled:
            check_enums(subject, program, severity_of(options, "odr"))
        check_lost_machine_code(subject, program)
    if link.graph is None:
        return
    if link.plan is not None:
        subject.found.extend(split_label_tables(link.plan, link.graph.unit_names))
        check_asm(subject, program)
    if program is not None:
        check_asm_in_members(subject)
        check_indirect_libraries(subject, link.command)
    check_late_calls(subject, partial(_find_late_calls, subject, link))
    check_linker_uses(subject)
    if link.command.linker != "lld":
        check_wraps(subject)


def _find_late_calls(subject: Subject, link: Link, routines: set[str]) -> tuple[dict[str, LateCall], bool]:
    if link.program is None:
        return {}, False
    from ldplugin.checks.late_calls import LateCallFinder

    return LateCallFinder(subject, link.program).find(routines)


def _is_serial(link: Link) -> bool:
    """GCC takes the number of jobs from the link command, or else from the objects."""
    if link.command.driver is None or link.program is None:
        return False
    lists = [_link_options(link), *[unit.options for unit in link.program.units]]
    return not any(option.startswith("-flto=") and option != "-flto=1" for options in lists for option in options)


def _with_sources(subject: Subject, found: Diagnostic) -> Diagnostic:
    """Symbol merging knows no source lines."""
    nodes = [node for node in subject.named(found.symbols[0]) if subject.file_of(node) in found.files]
    sources = [source for node in nodes if (source := subject.source_of(node))]
    places = f" (see {' and '.join(sources)})" if sources else ""
    return found._replace(message=f"{found.message}{places}; rename one, or declare it in a header that both include")
