"""Text IR. Like LLVM's own printer, it must have one statement to a line; a statement may go on over several."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Final, NamedTuple

from ldplugin.errors import CorruptInputError
from ldplugin.llvm.bitcode import LINKAGES, VISIBILITIES
from ldplugin.llvm.text_function import TextFunction
from ldplugin.llvm.text_notes import DebugInfo, read_summary
from ldplugin.llvm.text_syntax import Parser, depth_of, tokenize, unquote
from ldplugin.llvm.unit import Unit
from resolution.llvm.code import Function, Value
from resolution.llvm.ir import ALIAS, FUNCTION, IFUNC, VARIABLE, Global, Type
from resolution.walkers.code import Location

_KINDS: Final = (VARIABLE, FUNCTION, ALIAS, IFUNC)  # in bitcode's order
_IGNORED: Final = ("attributes ", "uselistorder", "deplibs")
_CONTINUATIONS: Final = ("to", "unwind", "cleanup", "catch", "filter")
_ATTACHED: Final = ("personality", "prefix", "prologue")


class _Source(NamedTuple):
    """Where a global stands: its line, its tokens from after its type or parameters, and those of a body."""

    line: int
    rest: list[str]
    parameters: list[str]
    body: list[tuple[int, list[str]]]


class TextUnit(Unit):
    def __init__(self, name: str, text: str) -> None:
        super().__init__(name)
        self._lines = text.replace("\r\n", "\n").replace("\r", "\n").split("\n")
        self._next = 0
        self._line = 0  # for errors
        self._structs: dict[str, Type] = {}
        self._globals: dict[str, Global] = {}
        self._values: dict[str, Value] = {}
        self._sources: dict[Global, _Source] = {}
        self._debug = DebugInfo()
        with self._parsing():
            self._read_module()

    @contextmanager
    def _parsing(self) -> Iterator[None]:
        try:
            yield
        except (ValueError, LookupError, RecursionError) as error:
            cause = str(error) if type(error) is ValueError else "the statement makes no sense"
            raise CorruptInputError(f"{self.module.name}:{self._line}", f"not valid LLVM IR: {cause}") from None

    def _struct(self, name: str) -> Type:
        if name not in self._structs:
            self._structs[name] = Type("struct")
            self._structs[name].name = name
        return self._structs[name]

    def _named(self, token: str) -> Value:
        if token not in self._values:
            value = self._globals.get(unquote(token[1:])) if token[0] == "@" else None
            if value is None:
                raise ValueError(f"{token} is not declared")
            self._values[token] = Value.of(value)
        return self._values[token]

    def _parser(self, tokens: list[str]) -> Parser:
        return Parser(tokens, self._struct, self._named)

    def _take_line(self) -> list[str]:
        if self._next >= len(self._lines):
            raise ValueError("the file ends inside a statement")
        self._next += 1
        return tokenize(self._lines[self._next - 1])

    def _read_module(self) -> None:
        module, summary = self.module, []
        while self._next < len(self._lines):
            line = self._lines[self._next].strip()
            self._line = self._next + 1
            if line[:1] in ("", ";", "!", "^") or line.startswith(_IGNORED):
                self._next += 1
                if line.startswith("!"):
                    self._debug.add(line)
                elif line.startswith("^"):
                    summary.append(line)
                continue
            tokens = self._take_line()
            depth = depth_of(tokens)
            while depth > 0 and tokens[0] != "define":
                more = self._take_line()
                tokens += more
                depth += depth_of(more)
            self._read_statement(tokens)

        for name in sorted(self._structs.keys() - {struct.name for struct in module.structs}):
            raise ValueError(f"the type %{name} is not defined")
        for value in sorted(self._globals.values(), key=lambda value: _KINDS.index(value.kind)):
            module.add(value)
            if value.kind in (ALIAS, IFUNC):
                self._line, rest = self._sources[value][:2]
                parser = self._parser(rest)
                # An expression may stand without its type.
                target = parser.typed_value() if parser.accept(",") and parser.at_type() else parser.value()
                value.target = None if target is None else target.base().symbol
        module.check_aliases()
        read_summary(summary, module)

    def _read_statement(self, tokens: list[str]) -> None:
        module, first = self.module, tokens[0]
        if first in ("define", "declare"):
            self._read_function(tokens)
        elif first[0] == "@":
            self._read_variable(tokens)
        elif first[0] == "%" and tokens[1:3] == ["=", "type"]:
            struct = self._struct(unquote(first[1:]))
            struct.opaque = tokens[3] == "opaque"
            if not struct.opaque:
                body = self._parser(tokens[3:]).type()
                struct.elements, struct.packed = body.elements if body.kind == "struct" else [body], body.packed
            module.structs.append(struct)
        elif first[0] == "$":
            if tokens[-1] in ("nodeduplicate", "noduplicates"):
                module.undeduplicated.add(unquote(first[1:]))
        elif first == "source_filename":
            module.source = unquote(tokens[2])
        elif tokens[:2] == ["target", "triple"]:
            module.triple = unquote(tokens[3])
        elif tokens[:2] == ["target", "datalayout"]:
            module.data_layout = unquote(tokens[3])
        elif tokens[:2] == ["module", "asm"]:
            module.asm += unquote(tokens[2]) + "\n"
        else:
            raise ValueError(f"a statement cannot start with '{first}'")

    def _declare(self, token: str, kind: str, type: Type, before: list[str], source: _Source) -> Global:
        """`before` are the words before its type."""
        value = Global(self.module, unquote(token[1:]), kind, type)
        if token[0] != "@" or self._globals.setdefault(value.name, value) is not value:
            raise ValueError(f"{token} is declared twice" if token[0] == "@" else f"expected a name, not '{token}'")
        rest = source.rest
        for word in before + (rest if kind == FUNCTION else []):
            if word in LINKAGES.values():
                value.linkage = word
            elif word in VISIBILITIES:
                value.visibility = word
            elif word.endswith("unnamed_addr"):
                value.unnamed_addr = word
        value.thread_local = "thread_local" in before
        if "section" in rest:
            value.section = unquote(rest[rest.index("section") + 1])
        if "comdat" in rest:
            after = rest[rest.index("comdat") + 1 :]
            value.comdat = unquote(after[1][1:]) if after[:1] == ["("] else value.name
        self._sources[value] = source
        return value

    def _read_variable(self, tokens: list[str]) -> None:
        parser = self._parser(tokens[2:])
        words = parser.attributes()
        kind = ALIAS if "alias" in words else IFUNC if "ifunc" in words else VARIABLE
        if kind == VARIABLE and "global" not in words and "constant" not in words:
            raise ValueError(f"{tokens[0]} is neither a global, a constant, an alias nor an ifunc")
        type = parser.type()
        source = _Source(self._line, parser.tokens[parser.position :], [], [])
        value = self._declare(tokens[0], kind, type, words, source)
        value.constant = "constant" in words
        value.defined = kind != VARIABLE or not parser.at_end_of_item()

    def _read_function(self, tokens: list[str]) -> None:
        is_definition = tokens[0] == "define"
        while is_definition and not _opens_body(tokens):
            tokens += self._take_line()
        parser = self._parser(tokens[1:])
        words = parser.attributes()
        result = parser.type()
        name = parser.take()
        type, parameters = parser.signature(result)
        rest = parser.tokens[parser.position :]
        source = _Source(self._line, rest, parameters, [])
        self._declare(name, FUNCTION, type, words, source).defined = is_definition
        if is_definition:
            start = _opens_body(rest)
            self._collect_body(rest[start:], source.body)
            del rest[start - 1 :]

    def _collect_body(self, tokens: list[str], statements: list[tuple[int, list[str]]]) -> None:
        """`tokens` are what follows the opening brace on its line."""
        depth = 0
        while True:
            continues = depth > 0 or (bool(tokens) and tokens[0] in _CONTINUATIONS and tokens[1:2] != [":"])
            depth += depth_of(tokens)
            tokens = tokens[:-1] if depth < 0 else tokens
            if continues:
                statements[-1][1].extend(tokens)
            elif tokens and not tokens[0].startswith(("#dbg_", "uselistorder")):
                statements.append((self._next, tokens))
            if depth < 0:
                return
            tokens = self._take_line()

    def body(self, function: Global, with_locations: bool = True) -> Function:
        source, body = self._sources[function], Function(function)
        with self._parsing():
            self._line = source.line
            for word in _ATTACHED:
                if word in source.rest:
                    parser = self._parser(source.rest[source.rest.index(word) + 1 :])
                    parser.type()
                    body.attached.append(parser.required_value())
            reader = TextFunction(body, source.parameters, self._struct, self._named)
            for self._line, tokens in source.body:
                if tokens[1:2] == [":"]:
                    reader.start_block(unquote(tokens[0]))
                    tokens = tokens[2:]
                if tokens:
                    reader.add(tokens).location = self._debug.location(tokens) if with_locations else None
            reader.finish()
        return body

    def location(self, function: Global) -> Location | None:
        return self._debug.location(self._sources[function].rest)

    def initializer(self, variable: Global) -> Value:
        self._line, rest = self._sources[variable][:2]
        with self._parsing():
            return self._parser(rest).required_value()


def _opens_body(tokens: list[str]) -> int:
    """The position after the brace that opens a function's body, or 0. Other braces are those of types and data."""
    depth, has_parameters = 0, not tokens or tokens[0] != "define"
    for position, token in enumerate(tokens):
        if token == "{" and not depth and has_parameters and not _is_data(tokens, position):
            return position + 1
        depth += (token in "([{<") - (token in ")]}>")
        has_parameters = has_parameters or token[0] == "@"
    return 0


def _is_data(tokens: list[str], position: int) -> bool:
    """Whether a brace opens the type or the value of prefix or prologue data."""
    return position > 0 and tokens[position - 1] in ("prefix", "prologue", "}")
