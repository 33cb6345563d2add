"""Looks through bodies for the statements that GCC turns into calls as it generates code."""

from typing import Final

from ldplugin.checks.type_compare import TypeComparer
from ldplugin.gcc.bodies.access import Bodies
from ldplugin.gcc.bodies.gimple import Assign, Call
from ldplugin.gcc.bodies.views import Constant, Constructor, Tree, Type
from ldplugin.gcc.program import Program
from ldplugin.inputs.elf import X86_MACHINES
from resolution.callgraph import Node
from resolution.checks.late_calls import LateCall
from resolution.checks.subject import Subject

_X86_INLINE_BYTES: Final = 8192  # above this, even `rep movs` gives way to a call
_INLINE_BYTES: Final = 64  # elsewhere it depends on the processor and the options
_MOST_INSTRUCTIONS: Final = 100_000  # that are worth decoding
_DIVISIONS: Final = {"trunc_div_expr": "div", "trunc_mod_expr": "mod"}
# What GCC may fold a builtin into, once constants have come from other units.
_FOLDED: Final = {
    "printf": ("puts", "putchar"),
    "fprintf": ("fputs", "fputc", "fwrite"),
    "fputs": ("fputc", "fwrite"),
    "sprintf": ("strcpy", "memcpy"),
    "strcpy": ("memcpy",),
    "strcat": ("strlen", "memcpy"),
    "memmove": ("memcpy",),
}

Finding = tuple[str, str, bool]  # the routine, the cause, and whether the call is certain


class LateCallFinder:
    def __init__(self, subject: Subject, program: Program) -> None:
        self.subject = subject
        self.program = program
        self.is_x86 = program.units[0].elf.machine in X86_MACHINES
        self.word_bits = 64 if program.units[0].elf.is64 else 32
        self.types = TypeComparer(program.trees, self.word_bits)

    def find(self, routines: set[str]) -> tuple[dict[str, LateCall], bool]:
        found: dict[str, LateCall] = {}
        bodies = Bodies(self.program)
        budget = _MOST_INSTRUCTIONS
        for node in self.subject.history.every_node:
            if not node.is_function or node.origin is None or node.prevailing is not None or node.clone_of is not None:
                continue
            if node.name in routines or not self.subject.copies(node):
                continue
            budget -= node.size
            if budget < 0:
                return found, False
            body = bodies.body(node)
            findings = [(finding, "") for finding in self._of_options(node)] if body else []
            for statement in body.statements() if body else []:
                place = statement.location
                findings += [(each, f"{place.file}:{place.line}" if place else "") for each in self._of(statement)]
            for (routine, cause, is_certain), source in findings:
                if routine in routines and (routine not in found or is_certain > found[routine].is_certain):
                    found[routine] = LateCall(node, cause, source, is_certain)
            if len(found) == len(routines) and all(call.is_certain for call in found.values()):
                break
        return found, True

    def _of_options(self, node: Node) -> list[Finding]:
        options = [option for option in self.program.units[node.unit].options if "stack-protector" in option]
        chosen = [option for option in options if option.startswith("-f") and "guard" not in option][-1:]
        if not chosen or chosen[0].startswith("-fno-"):
            return []
        return [("__stack_chk_fail", f"is compiled with {chosen[0]}", chosen[0].endswith("-all"))]

    def _of(self, statement: object) -> list[Finding]:
        if isinstance(statement, Call):
            name = statement.callee.name.removeprefix("__builtin_") if statement.callee else ""
            findings = [(routine, f"calls {name}", False) for routine in _FOLDED.get(name, ())]
            return findings + self._of_bit_count(name)
        if not isinstance(statement, Assign) or statement.lhs is None or statement.lhs.type is None:
            return []
        kind, source = statement.lhs.type, statement.rhs[0]
        if statement.is_single:
            return self._of_copy(kind, source) if kind.is_aggregate else []
        bits = self.types.bits(self.types.main_variant(kind.index))
        if statement.code not in _DIVISIONS or bits <= self.word_bits or kind.code != "integer_type":
            return []
        sign, mode = "u" if kind.is_unsigned else "", "ti" if bits > 64 else "di"
        divisor = statement.rhs[1]
        if isinstance(divisor, Constant) and (divisor.integer or 0).bit_count() == 1:
            return []
        cause, is_certain = f"divides {bits}-bit numbers", not isinstance(divisor, Constant)
        return [
            (f"__{sign}{_DIVISIONS[statement.code]}{mode}3", cause, is_certain),
            (f"__aeabi_{sign}ldivmod", cause, is_certain),
        ]

    def _of_bit_count(self, builtin: str) -> list[Finding]:
        if not builtin.startswith("popcount"):
            return []
        return [(routine, f"calls __builtin_{builtin}", False) for routine in ("__popcountsi2", "__popcountdi2")]

    def _of_copy(self, kind: Type, source: Tree | None) -> list[Finding]:
        size = (kind.bits or 0) // 8
        if size <= (_X86_INLINE_BYTES if self.is_x86 else _INLINE_BYTES):
            return []
        is_certain = size > _X86_INLINE_BYTES
        if not isinstance(source, Constructor):
            return [("memcpy", f"copies {size:,} bytes", is_certain)]
        return [] if source.is_clobber else [("memset", f"clears {size:,} bytes", is_certain)]
