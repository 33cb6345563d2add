"""Finds the `asm` statements of a program without decoding more than a few of its bodies."""

import re
from typing import Final

from mypy_extensions import i64

from ldplugin.gcc.node_format import streamed
from ldplugin.gcc.node_reader import function_at
from ldplugin.gcc.program import Program
from ldplugin.gcc.stream import InputStream
from ldplugin.gcc.unit import Reading, Unit, split_function, split_simple
from ldplugin.inputs.files import decode_name
from resolution.callgraph import Node
from resolution.checks.subject import Subject

_X86_MACHINES: Final = (3, 62)
_CAN_FREE: Final = 1 << 7  # in the `.pureconst` summary of a function
_BODIES_ALL_SEARCHED: Final = 3000
_MAY_BE_ASM: Final = re.compile(rb"[A-Za-z_][\w.$]*:|\w[ \t][^\0]*\w")
_WORD: Final = re.compile(rb"[A-Za-z_][\w.]*")


def check_asm(subject: Subject, program: Program | None) -> None:
    holders = _possible_holders(subject, program) if program is not None else []
    if not holders and not subject.history.asms:
        return
    from resolution.checks.asm import AsmCheck, inline_asm, toplevel_asm
    from resolution.checks.asm_symbols import AsmSymbols

    marked = program is not None and program.units[0].elf.machine in _X86_MACHINES
    asms = [toplevel_asm(subject, asm, AsmSymbols(decode_name(asm.text), marked)) for asm in subject.history.asms]
    if holders and program is not None:
        from ldplugin.gcc.bodies.access import Bodies

        bodies = Bodies(program)
        for holder in holders:
            for statement in bodies.asm_statements(holder):
                place = statement.location
                source = f"{place.file}:{place.line}" if place else ""
                asms.append(inline_asm(subject, holder, AsmSymbols(statement.text, marked), source))
    AsmCheck(subject, asms).run()


def _possible_holders(subject: Subject, program: Program) -> list[Node]:
    """The functions whose own strings may be asm that names a symbol.

    Even to decompress every body would cost a large link a tenth of its time. There only those are searched that may
    have a volatile `asm`, which is any without outputs, and all in a unit that shows other signs of assembler code.
    """
    search_all = bool(subject.undefined) or sum([len(unit.bodies) for unit in program.units]) <= _BODIES_ALL_SEARCHED
    with_toplevel = {asm.unit for asm in subject.history.asms}
    holders: list[Node] = []
    for unit in program.units:
        is_suspect = search_all or unit.index in with_toplevel or "pureconst" not in unit.summaries
        for node in unit.encoder if is_suspect else _that_can_free(program, unit):
            if not node.is_function or node.prevailing is not None or not streamed(node).has_body():
                continue
            origin = streamed(node)
            with Reading(unit, node.name):
                strings = split_function(unit, program.sections.body(unit, origin.order, origin.decl))[2]
                if _may_hold_asm(subject, strings):
                    holders.append(node)
    return holders


def _that_can_free(program: Program, unit: Unit) -> list[Node]:
    """GCC assumes that a volatile `asm` can free memory, as it does of few other statements."""
    found: list[Node] = []
    with Reading(unit, "pureconst") as reading:
        stream = reading.open(split_simple(unit, program.sections.summary(unit, "pureconst")))
        for _ in range(stream.count()):
            index = stream.uhwi()
            if stream.uhwi() & _CAN_FREE:
                found.append(function_at(unit, index))
    return found


def _may_hold_asm(subject: Subject, strings: bytes) -> bool:
    """A string literal lies in the table of the body that uses it, too, but unlike a file name, asm has words."""
    stream = InputStream(strings)
    while stream.remaining():
        size: i64 = stream.uhwi()
        text = stream.take(size)
        if (
            (b" " in text or b"\t" in text or b":" in text)
            and _MAY_BE_ASM.search(text)
            and _names_symbol(subject, text)
        ):
            return True
    return False


def _names_symbol(subject: Subject, text: bytes) -> bool:
    if b":" in text and re.search(rb"(?m)^\s*[A-Za-z_.][\w.$]*:\s*(\0|$|\t)", text):
        return True
    for word in _WORD.findall(text):
        name = decode_name(word)
        if subject.named(name) or name in subject.undefined or subject.is_indexed(name):
            return True
    return False
