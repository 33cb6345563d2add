"""Linker scripts, read for what bears on resolution: inputs, assignments, the entry point and KEEP."""

from __future__ import annotations

import os
from collections.abc import Callable
from typing import Final, NamedTuple, final

from ldplugin.inputs.files import MAX_INCLUDES, MAX_NESTING
from ldplugin.inputs.script_expression import parse_expression
from ldplugin.inputs.script_lexer import FILE_NAME, SECTION_NAME, SYMBOL, Lexer
from ldplugin.inputs.version_script import parse_version_nodes
from resolution.resolver.inputs import Assignment, Demand, Expression, Keep, Request
from resolution.resolver.patterns import VersionScript

_IGNORED_CALLS: Final = (
    "OUTPUT OUTPUT_ARCH TARGET REGION_ALIAS NOCROSSREFS NOCROSSREFS_TO LD_FEATURE ASSERT MAP HLL SYSLIB"
)
_IGNORED_WORDS: Final = "FORCE_COMMON_ALLOCATION INHIBIT_COMMON_ALLOCATION FORCE_GROUP_ALLOCATION FLOAT NOFLOAT"
_DATA_CALLS: Final = ("BYTE", "SHORT", "LONG", "QUAD", "SQUAD", "FILL", "ASSERT")
_SECTION_WORDS: Final = ("CONSTRUCTORS", "CREATE_OBJECT_SYMBOLS", "LINKER_VERSION")
_FILTERS: Final = ("EXCLUDE_FILE", "INPUT_SECTION_FLAGS")
_SORTS: Final = ("SORT", "SORT_BY_NAME", "SORT_BY_ALIGNMENT", "SORT_BY_INIT_PRIORITY", "SORT_NONE", "REVERSE")
_UPDATES: Final = ("+=", "-=", "*=", "/=", "<<=", ">>=", "&=", "|=", "^=")
_PROVIDES: Final = ("PROVIDE", "PROVIDE_HIDDEN", "HIDDEN")


class ScriptInput(NamedTuple):
    name: str  # a path, or `-lNAME`
    place: str
    as_needed: bool = False
    if_absent: bool = False  # named by a section rule, which loads it only if the line does not


@final
class ScriptGroup:
    def __init__(self, inputs: list[ScriptInput]) -> None:
        self.inputs = inputs


Statement = ScriptInput | ScriptGroup | Assignment | Request


@final
class Script:
    def __init__(self, path: str) -> None:
        self.path = path
        self.statements: list[Statement] = []
        self.startup: list[ScriptInput] = []
        self.entry: str | None = None
        self.search_dirs: list[str] = []
        self.output_format = ""
        self.inserts = False  # it adds to the default script, and does not replace it
        self.keeps: list[Keep] = []
        self.discards: list[Keep] = []
        self.versions = VersionScript()
        self.commands: dict[str, str] = {}  # the features that it uses, and where each first stands


# Finds an included file, given the folders that the script has added to the search path.
Includer = Callable[[str, list[str]], Lexer | None]


def parse_script(lexer: Lexer, include: Includer) -> Script:
    parser = _Parser(lexer, include)
    while not lexer.at_end():
        parser.command()
    return parser.script


def parse_defsym(text: str) -> Assignment:
    lexer = Lexer(f"--defsym={text}", text, numbered=False)
    name = lexer.word(SECTION_NAME, "a symbol")
    lexer.expect("=")
    assignment = Assignment(name, parse_expression(lexer), lexer.name)
    assignment.from_option = True
    if not lexer.at_end():
        raise lexer.unexpected("the end of the expression")
    return assignment


@final
class _Parser:
    def __init__(self, lexer: Lexer, include: Includer) -> None:
        self.lexer = lexer
        self.script = Script(lexer.name)
        self._find_included = include
        self._open_files = [os.path.realpath(lexer.name)]
        self._includes = 0
        self._output_section: str | None = None
        self._in_sections = False

    def command(self) -> None:
        """One statement at the top level."""
        lexer, script = self.lexer, self.script
        if self._shared_statement(self.command):
            return
        start = lexer.position
        word = lexer.maybe_word(SYMBOL)
        script.commands.setdefault(word, lexer.place())
        if word == "INPUT":
            script.statements += self._inputs()
        elif word == "GROUP":
            script.statements.append(ScriptGroup(self._inputs()))
        elif word == "STARTUP":
            script.startup += self._inputs()
        elif word == "EXTERN":
            script.statements += [Request(name, Demand.EXTERN) for name in self._arguments()]
        elif word == "SEARCH_DIR":
            script.search_dirs += self._arguments()
        elif word == "OUTPUT_FORMAT":
            script.output_format = "".join(self._arguments()[:1])
        elif word == "SECTIONS":
            self._in_sections = True
            self._block(self._section_command)
            self._in_sections = False
        elif word == "VERSION":
            lexer.expect("{")
            parse_version_nodes(lexer, script.versions, braced=True)
        elif word == "INSERT":
            lexer.word(SYMBOL, "AFTER or BEFORE")
            lexer.word(FILE_NAME, "a section")
            script.inserts = True
        elif word in ("MEMORY", "PHDRS"):
            lexer.expect("{")
            lexer.skip_until("}")
        elif word in _IGNORED_CALLS.split():
            lexer.expect("(")
            lexer.skip_until(")")
        elif word not in _IGNORED_WORDS.split():
            lexer.position = start
            raise lexer.unexpected("a linker script command")

    def _shared_statement(self, statement: Callable[[], None]) -> bool:
        """Reads what may stand at any level. An included file holds more of `statement`."""
        lexer = self.lexer
        if lexer.accept(";") or lexer.accept(",") or self._assignment():
            return True
        if lexer.accept_word("INCLUDE"):
            self._include(statement)
        elif lexer.accept_word("ENTRY"):
            names = self._arguments()
            if len(names) != 1:
                raise lexer.error("ENTRY takes one symbol")
            self.script.entry = names[0]
            self.script.commands.setdefault("ENTRY", lexer.place())
        else:
            return False
        return True

    def _include(self, statement: Callable[[], None]) -> None:
        outer = self.lexer
        name = outer.word(FILE_NAME, "a file name")
        inner = self._find_included(name, self.script.search_dirs)
        if inner is None:
            raise outer.error(f"cannot find the included script {name}")
        path = os.path.realpath(inner.name)
        if path in self._open_files or len(self._open_files) > MAX_NESTING:
            raise outer.error(f"{name} includes itself, or is nested too deeply")
        self._includes += 1
        if self._includes > MAX_INCLUDES:
            raise outer.error(f"scripts are included more than {MAX_INCLUDES:,} times")
        self._open_files.append(path)
        self.lexer = inner
        while not inner.at_end():
            statement()
        self.lexer = outer
        self._open_files.pop()

    def _block(self, statement: Callable[[], None]) -> None:
        self.lexer.expect("{")
        while not self.lexer.accept("}"):
            if self.lexer.at_end():
                raise self.lexer.unexpected("'}'")
            statement()

    def _arguments(self) -> list[str]:
        self.lexer.expect("(")
        words = []
        while not self.lexer.accept(")"):
            words.append(self.lexer.word(FILE_NAME, "a name or ')'"))
            self.lexer.accept(",")
        return words

    def _inputs(self) -> list[ScriptInput]:
        lexer = self.lexer
        lexer.expect("(")
        inputs, depth = [], 1
        while depth:
            if lexer.accept(")"):
                depth -= 1
            elif lexer.accept_word("AS_NEEDED"):
                lexer.expect("(")
                depth += 1
            elif not lexer.accept(","):
                inputs.append(ScriptInput(lexer.word(FILE_NAME, "a file name or ')'"), lexer.place(), depth > 1))
        return inputs

    def _assignment(self) -> bool:
        lexer = self.lexer
        start, place = lexer.position, lexer.place()
        name = lexer.maybe_word(SYMBOL)
        wrapper = name if name in _PROVIDES and lexer.accept("(") else ""
        if wrapper:
            self.script.commands.setdefault(wrapper, place)
            name = lexer.word(SECTION_NAME, "a symbol")
        updates = any(lexer.accept(operator) for operator in _UPDATES) if name else False
        if not updates and not (name and lexer.accept("=")):
            if wrapper:
                raise lexer.unexpected("'='")
            lexer.position = start
            return False
        value = parse_expression(lexer)
        if wrapper:
            lexer.accept(";")
            lexer.expect(")")
        elif not lexer.accept(","):
            lexer.expect(";")
        if updates or value.computed or len(value.names) != 1:
            self.script.commands.setdefault("an expression", place)
        if updates:
            value.names.append(name)
        if name != ".":
            self._assign(Assignment(name, value, place, wrapper.startswith("PROVIDE"), wrapper.endswith("HIDDEN")))
        return True

    def _assign(self, assignment: Assignment) -> None:
        assignment.in_sections = self._in_sections
        self.script.statements.append(assignment)

    def _section_command(self) -> None:
        """One statement of `SECTIONS`."""
        lexer = self.lexer
        if self._shared_statement(self._section_command):
            return
        if lexer.accept_word("ASSERT"):
            lexer.expect("(")
            lexer.skip_until(")")
        elif lexer.accept_word("OVERLAY"):
            self._skip_attributes()
            self._block(self._overlay_section)
            self._placement()
        else:
            name = lexer.word(SECTION_NAME, "an output section or an assignment")
            self._skip_attributes()
            self._section_body(name)

    def _skip_attributes(self) -> None:
        """An output section's address, type, load address and alignment."""
        self.lexer.skip_until(":")
        self.lexer.skip_until("{")
        self.lexer.position -= 1

    def _overlay_section(self) -> None:
        name = self.lexer.word(SECTION_NAME, "an output section")
        identifier = "".join(character for character in name if character.isalnum() or character == "_")
        for prefix in ("__load_start_", "__load_stop_"):
            address = Expression()
            address.needs_layout = True
            self._assign(Assignment(prefix + identifier, address, self.lexer.place(), provide=True))
        self._section_body(name)

    def _section_body(self, name: str) -> None:
        self._output_section = name
        self._block(self._section_content)
        self._placement()

    def _placement(self) -> None:
        """The regions, segments and fill that may follow an output section."""
        lexer = self.lexer
        while True:
            if lexer.accept_word("AT"):
                lexer.expect(">")
            elif not lexer.accept(">") and not lexer.accept(":"):
                break
            lexer.word(SECTION_NAME, "a region or segment")
        if lexer.accept("="):
            # Not read as an expression, which would take a following /DISCARD/ for a division.
            if lexer.accept("("):
                lexer.skip_until(")")
            else:
                lexer.word(SECTION_NAME, "a fill value")

    def _section_content(self) -> None:
        lexer = self.lexer
        if self._shared_statement(self._section_content):
            return
        if any(lexer.accept_word(call) for call in _DATA_CALLS):
            lexer.expect("(")
            lexer.skip_until(")")
        elif lexer.accept_word("ASCIZ"):
            lexer.word(FILE_NAME, "a string")
        elif lexer.accept_word("KEEP"):
            lexer.expect("(")
            self.script.keeps.append(self._input_sections())
            lexer.expect(")")
        elif not any(lexer.accept_word(word) for word in _SECTION_WORDS):
            rule = self._input_sections()
            if self._output_section == "/DISCARD/":
                self.script.discards.append(rule)

    def _input_sections(self) -> Keep:
        """`file(sections)`."""
        lexer = self.lexer
        file, place = self._pattern(), lexer.place()
        if not any(character in file for character in "*?[:") and file not in _SECTION_WORDS:
            self.script.statements.append(ScriptInput(file, place, if_absent=True))
        if not lexer.accept("("):
            return Keep(file, ("*",), place)
        sections = []
        while not lexer.accept(")"):
            sections.append(self._pattern())
            lexer.accept(",")
        return Keep(file, tuple(sections), place)

    def _pattern(self) -> str:
        """A glob, without the sorts around it and the filters before it."""
        lexer, sorts = self.lexer, 0
        while True:
            word = lexer.word(FILE_NAME, "a file or section pattern")
            if word in _FILTERS and lexer.accept("("):
                self._skip_filter()
            elif word in _SORTS and lexer.accept("("):
                sorts += 1
            else:
                break
        for _ in range(sorts):
            lexer.expect(")")
        return word

    def _skip_filter(self) -> None:
        # Word by word, since `/*` inside a glob opens no comment.
        while not self.lexer.accept(")"):
            self.lexer.word(FILE_NAME, "a pattern or ')'")
