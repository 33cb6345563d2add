"""Symbols that scripts and the linker itself define."""

from __future__ import annotations

from typing import Final

from resolution.resolver.inputs import Assignment, Expression, FileKind, InputFile, LinkOptions
from resolution.resolver.records import Rule, Symbol
from resolution.resolver.table import SymbolTable
from resolution.symbols import OutputKind, SymbolKind, Visibility

LINKER: Final = "the linker"
_SECTION_ENDS: Final = ("_edata", "__bss_start", "_end")
_PROVIDED: Final = ("__etext", "_etext", "etext", "edata", "end")
_PROVIDED_IN_EXECUTABLES: Final = (
    "__executable_start __tdata_start __preinit_array_start __preinit_array_end __init_array_start __init_array_end "
    "__fini_array_start __fini_array_end"
)
# Defined after the plugin has had its answers, on one target or another, or relaxed away.
_DEFINED_LATE: Final = (
    "_DYNAMIC _GLOBAL_OFFSET_TABLE_ _PROCEDURE_LINKAGE_TABLE_ _TLS_MODULE_BASE_ __GNU_EH_FRAME_HDR __ehdr_start "
    "__tls_get_addr ___tls_get_addr __tls_get_offset .TOC. _SDA_BASE_ _SDA2_BASE_ _gp_disp __gnu_local_gp"
)
_DEFINED_LATE_BY_DEFAULT_SCRIPTS: Final = (
    "__rela_iplt_start __rela_iplt_end __rel_iplt_start __rel_iplt_end __exidx_start __exidx_end "
    "__bss_start__ __bss_end__ _bss_end__ __end__ __data_start _stack __global_pointer$ __BSS_END__ __DATA_BEGIN__ "
    "__SDATA_BEGIN__ _gp _ftext _fdata _fbss __sbss_start __sbss_end"
)
_DEFINED_LATE_PREFIXES: Final = ("__start_", "__stop_", "_savegpr", "_restgpr", "_savefpr", "_restfpr")


def default_script(output_kind: OutputKind) -> list[Assignment]:
    """The assignments of GNU ld's built-in script that take effect before LTO."""
    if output_kind is OutputKind.REL:
        return []
    if output_kind is OutputKind.DYN:
        return [Assignment(name, Expression(), LINKER, provide=True) for name in _SECTION_ENDS + _PROVIDED]
    return [
        *(Assignment(name, Expression(), LINKER) for name in _SECTION_ENDS),
        *(Assignment(name, Expression(), LINKER, provide=True) for name in _PROVIDED),
        *(Assignment(name, Expression(), LINKER, True, True) for name in _PROVIDED_IN_EXECUTABLES.split()),
    ]


def define_linker_symbols(table: SymbolTable, options: LinkOptions) -> None:
    """Defines what the linker supplies as it lays the output out, where nothing else did."""
    if options.output_kind is OutputKind.REL:
        return
    names = set(_DEFINED_LATE.split())
    if options.default_script or options.linker != "bfd":
        names.update(_DEFINED_LATE_BY_DEFAULT_SCRIPTS.split(), _SECTION_ENDS, _PROVIDED)
        names.update(_PROVIDED_IN_EXECUTABLES.split() if options.executable or options.linker != "bfd" else [])
    if options.linker in ("lld", "mold"):
        names.add("__dso_handle")
    for symbol in table.symbols.values():
        if symbol.winner is None and (symbol.name in names or symbol.name.startswith(_DEFINED_LATE_PREFIXES)):
            assign(table, Assignment(symbol.name, Expression(), LINKER))


def operands(table: SymbolTable, value: Expression) -> list[str]:
    """The symbols that evaluating an expression looks up now."""
    names = list(value.names)
    for choice in value.choices:
        tested = table.symbols.get(table.target(choice.name))
        names += operands(table, choice.if_defined if tested and tested.winner else choice.otherwise)
    return [table.target(name) for name in names]


def takes_effect(table: SymbolTable, assignment: Assignment) -> bool:
    """`PROVIDE` only defines what is referred to and undefined."""
    symbol = table.symbols.get(assignment.name)
    return not assignment.provide or (symbol is not None and symbol.winner is None)


def want_operands(table: SymbolTable, assignment: Assignment) -> list[Symbol]:
    symbols = [table.intern(name) for name in operands(table, assignment.value)]
    for symbol in symbols:
        if not symbol.mentions:
            table.want(symbol, InputFile(assignment.place, FileKind.SCRIPT))
    return symbols


def assign(table: SymbolTable, assignment: Assignment) -> Symbol:
    symbol = table.intern(assignment.name)
    if symbol.winner is not None:
        if symbol.winner.file.kind is FileKind.SCRIPT and symbol.winner.file.name == assignment.place:
            return symbol
        symbol.lose(symbol.winner, Rule.ASSIGNED)
    definition = InputFile(assignment.place, FileKind.SCRIPT).add(assignment.name, SymbolKind.DEF)
    symbol.mentions.append(definition)
    table.crown(symbol, definition)
    if assignment.hidden:
        symbol.visibility = Visibility.HIDDEN
    return symbol


def evaluate_in_place(table: SymbolTable, assignment: Assignment) -> None:
    """GNU ld tries each assignment where it stands among the files, before any section has an address."""
    if not takes_effect(table, assignment):
        return
    is_new = assignment.name not in table.symbols
    sources = want_operands(table, assignment)
    has_value = not assignment.value.needs_layout and all(
        source.winner is not None and source.winner.kind is not SymbolKind.COMMON for source in sources
    )
    if not (has_value or is_new) or any(source.name == assignment.name for source in sources):
        return
    visibility = table.intern(assignment.name).visibility
    symbol = assign(table, assignment)
    symbol.visibility = visibility  # HIDDEN takes effect later
    # An expression of several symbols keeps none of them from LTO.
    if len(sources) == 1:
        sources[0].used_by_assignment = assignment
        if not symbol.hidden and sources[0].visibility is not Visibility.DEFAULT:
            symbol.visibility = sources[0].visibility
        if has_value and not assignment.value.computed:
            symbol.owner = sources[0].owner
