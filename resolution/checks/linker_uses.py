"""What only a linker script or option needs. GCC is told of none of it."""

from __future__ import annotations

from typing import Final

from resolution.callgraph import Fate, Node
from resolution.checks.subject import Subject, listing
from resolution.diagnostics import Severity
from resolution.resolver.assignments import operands
from resolution.resolver.inputs import FileKind, Keep
from resolution.resolver.patterns import glob_matches

_RUN_AT_START_OR_EXIT: Final = (".init_array", ".fini_array", ".preinit_array", ".ctors", ".dtors")
_OWN_SECTION_PREFIXES: Final = (".text.", ".data.", ".rodata.", ".bss.")  # of -ffunction-sections and -fdata-sections
_LTRANS_OBJECT: Final = "/tmp/cc.ltrans0.ltrans.o"
_MARK_USED: Final = "mark it __attribute__((used))"


def check_linker_uses(subject: Subject) -> None:
    if subject.graph is None:
        return
    _check_sections(subject)
    _check_file_patterns(subject)
    for option, name in zip(("-init", "-fini"), subject.options.init_and_fini, strict=False):
        _check_needed(subject, name, option, Severity.WARNING, "so it never runs")
    resolver = subject.resolver
    for assignment in resolver.assignments:
        target = resolver.symbols.get(assignment.name)
        if target is not None and target.winner is not None and target.winner.file.name == assignment.place:
            for name in operands(resolver.table, assignment.value):
                user = f"the assignment to '{assignment.name}' at {assignment.place}"
                if subject.options.linker == "bfd":
                    _check_needed(subject, name, user, Severity.WARNING, "so the value may be wrong")
                else:
                    _check_needed(subject, name, user, Severity.ERROR, "so the linker will not find it")


def _check_needed(subject: Subject, name: str, user: str, severity: Severity, effect: str) -> None:
    node = subject.definition(name)
    if node is not None and not subject.stays_global(node):
        message = (
            f"only {user} needs {subject.describe(node)} from outside, and LTO {subject.loss(node)}, {effect}; "
            f"{_MARK_USED}, or link with -Wl,-u,{name}"
        )
        subject.report("linker-use-removed", severity, message, [name], [subject.file_of(node)])


def _keep_of(keeps: list[Keep], file: str, section: str) -> Keep | None:
    for keep in keeps:
        if glob_matches(keep.file, file) and any(glob_matches(glob, section) for glob in keep.sections):
            return keep
    return None


def _section_keeper(subject: Subject, node: Node, by_name: list[Keep]) -> tuple[str, str] | None:
    """A node's section, and what would have the linker keep it."""
    file, section = subject.file_of(node), node.section
    if not section:
        for prefix in _OWN_SECTION_PREFIXES if by_name else ():
            keep = _keep_of(by_name, file, prefix + node.name)
            if keep is not None:
                return prefix + node.name, f"KEEP at {keep.place}"
        return None
    keep = _keep_of(subject.options.keeps, file, section)
    if keep is not None:
        return section, f"KEEP at {keep.place}"
    bounds = [name for name in (f"__start_{section}", f"__stop_{section}") if name in subject.resolver.symbols]
    if bounds:
        return section, " and ".join(bounds)
    return (section, "the start-up code") if section.startswith(_RUN_AT_START_OR_EXIT) else None


def _check_sections(subject: Subject) -> None:
    # A pattern such as `.text.*` takes everything, and so says nothing about any one symbol.
    by_name = [
        keep
        for keep in subject.options.keeps
        if any(glob.startswith(_OWN_SECTION_PREFIXES) for glob in keep.sections)
        and not any(_keep_of([keep._replace(file="*")], "", prefix + "?") for prefix in _OWN_SECTION_PREFIXES)
    ]
    removed: dict[tuple[str, str], list[Node]] = {}
    for node in subject.history.every_node:
        if not (node.section or by_name) or node.external or node.clone_of is not None:
            continue
        if node.fate is Fate.INLINED or (node.fate is Fate.UNREACHABLE and node.definition):
            keeper = None if node.alias or node.comdat else _section_keeper(subject, node, by_name)
            if keeper is not None and subject.outcome(node) is None:
                removed.setdefault(keeper, []).append(node)
    for (section, user), nodes in removed.items():
        message = (
            f"LTO removes {listing([subject.describe(node) for node in nodes])} from section {section}, "
            f"since it does not know that the section is needed by {user}; {_MARK_USED}"
        )
        files = [subject.file_of(node) for node in nodes]
        subject.report("linker-use-removed", Severity.WARNING, message, [node.name for node in nodes], files)


def _check_file_patterns(subject: Subject) -> None:
    """After LTO the code is in temporary objects, which a pattern for the original one does not match."""
    assert subject.graph is not None
    keeps = [keep for keep in subject.options.keeps if not glob_matches(keep.file, _LTRANS_OBJECT)]
    for node in subject.graph.table.nodes if keeps else []:
        if not node.section or not node.definition or node.inlined_to is not None:
            continue
        keep = _keep_of(keeps, subject.file_of(node), node.section)
        if keep is not None and _keep_of(subject.options.keeps, _LTRANS_OBJECT, node.section) is None:
            message = (
                f"KEEP at {keep.place} picks section {node.section} by the file name {keep.file}, but LTO moves "
                f"{subject.describe(node)} to a temporary object; write *({node.section}), or compile it with -fno-lto"
            )
            subject.report("script-names-object", Severity.WARNING, message, [node.name], [subject.file_of(node)])


def check_wraps(subject: Subject) -> None:
    """For GCC. It binds a call to a definition in the IR itself, which leaves --wrap no reference to redirect."""
    symbols = subject.resolver.symbols
    for name in dict.fromkeys(subject.options.wrapped):
        wrapper = symbols.get(f"__wrap_{name}")
        if wrapper is None or subject.graph is None:
            continue
        files = [mention.file.name for mention in wrapper.mentions if mention.name == name]
        callers = [user for user in subject.users(name) if subject.file_of(user) in files]
        callers = [user for user in callers if user.name != wrapper.name]
        real = subject.definition(name)
        if callers and real is not None:
            message = (
                f"--wrap={name} is bypassed: {listing([subject.describe(user) for user in callers])} and "
                f"{subject.describe(real)} are both LTO code, so GCC binds them directly and '{wrapper.name}' is not "
                "called; compile either file with -fno-lto"
            )
            involved = [subject.file_of(node) for node in [*callers, real]]
            subject.report("wrap-bypassed", Severity.WARNING, message, [name, wrapper.name], involved)
        elif callers or any(mention.file.kind is FileKind.REGULAR for mention in wrapper.mentions):
            _check_needed(subject, wrapper.name, f"--wrap={name}", Severity.ERROR, "so the linker will not find it")
        if real is not None and subject.users(f"__real_{name}"):
            _check_needed(subject, name, f"__real_{name}", Severity.ERROR, "so the linker will not find it")
