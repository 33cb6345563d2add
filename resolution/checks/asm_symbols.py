"""The symbols in assembler text. Neither the plugin nor the linker hears of them until LTO is over."""

from __future__ import annotations

import re
from typing import Final, final

_NAME: Final = r"[A-Za-z_.][\w.$]*"
_STRING_OR_COMMENT: Final = r'"(?:\\.|[^"\\\n])*"|/\*.*?\*/|//[^\n]*|(?:^|(?<=\s))[#@](?=\s)[^\n]*|^[ \t]*#[^\n]*'
_LABEL: Final = rf"\s*({_NAME}|\d+|[^\s:]*[%\\][^\s:]*)\s*:"
# No register, operand of extended asm, macro argument, relocation suffix or number.
_OPERAND_NAME: Final = rf"(?<![\w.%\\@])(?<!%\[)(?<!%\w\[){_NAME}(?![\w:])"
_REGISTER_OR_KEYWORD: Final = (
    r"(?i)[rxwvsdqbhatfzpc]\d\d?[dwb]?(\.\w+)?|[er]?([abcd]x|[sd]i|[sbi]p)|[abcd][lh]|[xyz]mm\d+|[cdefgs]s|[xw]zr"
    r"|lr|pc|fp|sl|sb|ra|gp|tp|zero|ptr|byte|[dq]?word|offset|flat|ls[lr]|asr|ror|[su]xt[bhw]|sy|i?sh(st|ld)?|[if]"
    r"|eq|ne|[gl][te]|h[is]|l[os]|c[cs]|mi|pl|[msp]sp|primask|basepri|control|[acis]psr|[ior]?r?w?"
)
_ASSIGNMENTS: Final = (".set", ".equ", ".equiv", ".eqv", ".thumb_set")
_EXPORTS: Final = (".globl", ".global", ".weak")
_DATA: Final = ".quad .long .int .word .short .xword .dword .4byte .8byte .dc.a .reloc .rva"
_PREFIXES: Final = ("rep", "repe", "repz", "repne", "repnz", "lock", "notrack", "bnd", "data16", "rex64")


@final
class AsmSymbols:
    """With `marked_registers`, as in AT&T syntax, no bare word is taken for a register."""

    def __init__(self, text: str, marked_registers: bool = False) -> None:
        self.defined: Final[set[str]] = set()
        self.labels: Final[set[str]] = set()  # the definitions that may not be repeated
        self.exported: Final[set[str]] = set()
        self.weak: Final[set[str]] = set()
        self.used: Final[dict[str, None]] = {}
        self.versions: Final[dict[str, str]] = {}  # by the symbol that `.symver` gives them to
        self.is_conditional: Final = ".if" in text or ".macro" in text
        self._marked_registers: Final = marked_registers and ".intel_syntax" not in text
        code = re.sub(_STRING_OR_COMMENT, " ", text.replace("\0", ""), flags=re.MULTILINE | re.DOTALL)
        for statement in re.split(r"[;\n]", code):
            self._read(statement)

    def _read(self, statement: str) -> None:
        while label := re.match(_LABEL, statement):
            if re.fullmatch(_NAME, label[1]):
                self.defined.add(label[1])
                self.labels.add(label[1])
            statement = statement[label.end() :]
        assignment = re.match(rf"\s*({_NAME})\s*=(.*)", statement)
        words = [".set", f"{assignment[1]},{assignment[2]}"] if assignment else statement.split(None, 1)
        while len(words) == 2 and words[0] in _PREFIXES:
            words = words[1].split(None, 1)
        if len(words) < 2:
            return
        operation, rest = words
        arguments = [argument.strip() for argument in rest.split(",")]
        if operation in _ASSIGNMENTS:
            self.defined.add(arguments[0])
            self._use(rest.partition(",")[2])
        elif operation in _EXPORTS:
            self.exported.update(arguments)
            self.weak.update(arguments if operation == ".weak" else [])
        elif operation in (".comm", ".lcomm"):
            self.defined.add(arguments[0])
            if operation == ".comm":
                self.exported.add(arguments[0])
                self.weak.add(arguments[0])
        elif operation == ".symver" and len(arguments) > 1:
            self.versions[arguments[0]] = arguments[1]
        elif not operation.startswith(".") or operation in _DATA.split():
            self._use(rest)

    def _use(self, operands: str) -> None:
        for name in re.findall(_OPERAND_NAME, operands):
            if self._marked_registers or not re.fullmatch(_REGISTER_OR_KEYWORD, name):
                self.used[name] = None


def defined_by_asm(text: str) -> set[str]:
    """Labels, assignments and common symbols."""
    return AsmSymbols(text).defined
