"""Finds the `asm` statements of a program without decoding more than a few of its bodies."""

import re
from typing import Final

from ldplugin.gcc.bodies.sections import body_parts, read_bodies_ahead
from ldplugin.gcc.node_format import streamed
from ldplugin.gcc.node_reader import function_at
from ldplugin.gcc.program import Program
from ldplugin.gcc.stream import InputStream, OutputStream
from ldplugin.gcc.unit import Reading, Unit, split_simple
from ldplugin.inputs.elf import X86_MACHINES
from ldplugin.inputs.files import decode_name, find_byte
from resolution.callgraph import Node
from resolution.checks.subject import Subject

# In the `.pureconst` summary of a function.
_DECLARED_STATE: Final = 3 << 2
_DECLARED_NEITHER: Final = 2 << 2  # neither `const` nor `pure`
_LOOPING: Final = 1 << 5
_CAN_FREE: Final = 1 << 7

_COUNTS: Final = 4
_MOST_OPERANDS: Final = 30  # GCC's limit
_BODIES_ALL_SEARCHED: Final = 500
_MESSAGE: Final = rb"%[-0-9.]*l*[sducxp]\b|\b[A-Za-z]+ [a-z]+ [a-z]+\b"  # a format, or three plain words
_SIGNS_OF_ASM: Final = rb"\n\t|/\*|//|[#@] |^\s*\.[a-z]|\b(ptr|push offset|lock|rep|notrack) [a-z]|%%[a-z]"
_LABEL: Final = rb"(?m)^\s*[A-Za-z_.][\w.$]*:[ \t]*\n"
_OPERAND: Final = rb"(?<=[^\w.%])[A-Za-z_][\w.]*|^[A-Za-z_][\w.]*(?=\s*[:=])"


def check_asm(subject: Subject, program: Program | None) -> None:
    holders = _possible_holders(subject, program) if program is not None else []
    if not holders and not subject.history.asms:
        return
    from resolution.checks.asm import AsmCheck, inline_asm, toplevel_asm
    from resolution.checks.asm_symbols import AsmSymbols

    marked = program is not None and program.units[0].elf.machine in X86_MACHINES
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
    have a volatile `asm`, which is any without outputs, and all in a unit whose top-level asm has labels.
    """
    search_all = bool(subject.undefined) or program.body_count() <= _BODIES_ALL_SEARCHED
    with_toplevel = {asm.unit for asm in subject.history.asms if b":" in asm.text}  # unlike that of <iostream>
    holders: list[Node] = []
    for unit in program.units:
        is_suspect = search_all or unit.index in with_toplevel or "pureconst" not in unit.summaries
        suspects = [
            node
            for node in (unit.encoder if is_suspect else _maybe_volatile(program, unit))
            if node.is_function and node.prevailing is None and streamed(node).has_body()
        ]
        read_bodies_ahead(unit, suspects)
        for node in suspects:
            with Reading(unit, node.name):
                _, main, strings = body_parts(program.sections, streamed(node))
                if _may_hold_asm(subject, unit, main, strings):
                    holders.append(node)
    return holders


def _maybe_volatile(program: Program, unit: Unit) -> list[Node]:
    """GCC assumes that a volatile `asm` can both free memory and loop, as it does of few other statements."""
    found: list[Node] = []
    with Reading(unit, "pureconst") as reading:
        stream = reading.open(split_simple(unit, program.sections.summary(unit, "pureconst")))
        for _function in range(stream.count()):
            index = stream.uhwi()
            flags = stream.uhwi()
            if flags & _CAN_FREE and (flags & _LOOPING or flags & _DECLARED_STATE != _DECLARED_NEITHER):
                found.append(function_at(unit, index))
    return found


def _may_hold_asm(subject: Subject, unit: Unit, main: bytes, strings: bytes) -> bool:
    """The string literals and file names of a body lie in the same table as its asm."""
    stream = InputStream(strings)
    while stream.remaining():
        index = stream.pos + 1
        text = stream.take(stream.uhwi())
        if b" " not in text and b"\t" not in text and b":" not in text:
            continue
        if _follows_operand_counts(main, index) and not _is_message(text) and _names_symbol(subject, unit, text):
            return True
    return False


def _follows_operand_counts(main: bytes, string: int) -> bool:
    """An `asm` statement streams its numbers of inputs, outputs, clobbers and labels, and then its string's index."""
    encoded = OutputStream()
    encoded.uhwi(string)
    index = encoded.getvalue()
    at = find_byte(main, index[0], _COUNTS)
    while at >= 0:
        inputs, outputs, clobbers, labels = main[at - 4], main[at - 3], main[at - 2], main[at - 1]
        if inputs + outputs + labels <= _MOST_OPERANDS and clobbers < 0x80 and main[at : at + len(index)] == index:
            return True
        at = find_byte(main, index[0], at + 1)
    return False


def _is_message(text: bytes) -> bool:
    return re.search(_MESSAGE, text) is not None and re.search(_SIGNS_OF_ASM, text) is None


def _names_symbol(subject: Subject, unit: Unit, text: bytes) -> bool:
    if re.search(_LABEL, text):
        return True
    for word in re.findall(_OPERAND, text):
        name = decode_name(word)
        if name in subject.resolver.symbols or subject.is_indexed(name):
            return True
        if any(node.unit == unit.index for node in subject.named(name)):
            return True
    return False
