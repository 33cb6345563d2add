"""Which symbols assembler text defines and uses, in the syntaxes of several processors."""

import pytest

from resolution.checks.asm_symbols import AsmSymbols


@pytest.mark.parametrize(
    ("text", "is_att", "defined", "used"),
    [
        ("call f@PLT; movl $g, %eax; leaq h+8(%rip), %rdi", True, "", "f g h"),
        ("1: jmp 1b # f\n/* call g\n */ lock incl n // h", True, "", "n"),
        ("mov %[value], %k[other]; jmp %l[out]; again%=: call *%0", True, "", ""),
        ('.section s, "a", @progbits\n.type f, @function\nf: .quad g, h\n.asciz "x: y;z"', True, "f", "g h"),
        ("a = b + 1\n.set c, d\n.comm e, 4\n.lcomm k, 4", True, "a c e k", "b d"),
        ("movl %fs:f@tpoff, %eax; call sp", True, "", "f sp"),
        (".intel_syntax noprefix\nmov eax, dword ptr [rip + n]", True, "", "n"),
        ("ldr r0, =stack_top @ comment\nbl main\nmsr msp, r0\ncpsid i\nmov r1, #4", False, "", "stack_top main"),
        ("adrp x0, table; add x0, x0, :lo12:table; dmb ish; add x1, x2, w3, lsl #2", False, "", "table"),
        ("lui a0, %hi(buffer)\nfence rw, rw\ntail boot", False, "", "buffer boot"),
        (".macro entry name\n\\name: call \\name\n.endm\r\nstart:\r\n call go\r\n", True, "start", "go"),
    ],
)
def test_symbols(text, is_att, defined, used):
    symbols = AsmSymbols(text, is_att)
    assert (sorted(symbols.defined), list(symbols.used)) == (defined.split(), used.split())


def test_exports_and_versions():
    symbols = AsmSymbols(".globl a, b\n.weak c\n.symver old, f@V1\n.symver new,f@@V2\0")
    assert (symbols.exported, symbols.weak) == ({"a", "b", "c"}, {"c"})
    assert symbols.versions == {"old": "f@V1", "new": "f@@V2"}
