"""Walking a link line from left to right: finding and opening what it names, under the options in force there."""

from __future__ import annotations

import os
from collections.abc import Iterator
from typing import Final, final

from ldplugin.errors import InputError, UnsupportedInputError
from ldplugin.inputs.archive import is_archive
from ldplugin.inputs.command import LinkCommand
from ldplugin.inputs.elf import ELF_MAGIC
from ldplugin.inputs.files import MAX_INCLUDES, MAX_NESTING, decode_text
from ldplugin.inputs.options import INPUT
from ldplugin.inputs.reader import Reader
from ldplugin.inputs.script import Script, ScriptGroup, ScriptInput, parse_script
from ldplugin.inputs.script_lexer import Lexer
from ldplugin.inputs.search_path import SearchPath
from ldplugin.inputs.settings import link_options
from ldplugin.inputs.walk import State, check_options, is_excluded, walk_line
from resolution.resolver.inputs import Deferred, FileKind, Group, InputFile, Item, Library, Request
from resolution.symbols import OutputKind

_SOURCE_SUFFIXES: Final = (".c", ".cc", ".cpp", ".cxx", ".C", ".s", ".S", ".f", ".f90")
_LISTING_COMMANDS: Final = frozenset(("INPUT", "GROUP", "OUTPUT_FORMAT"))
_MOLD_COMMANDS: Final = ("INPUT", "GROUP", "OUTPUT_FORMAT", "VERSION")


@final
class Line:
    """The `items` and `options` of a command, ready for the resolver."""

    def __init__(self, command: LinkCommand, linker: str, reader: Reader) -> None:
        check_options(command, linker)
        self._command = command
        self._linker = linker
        self._reader = reader
        self._path = SearchPath("".join(self._values("sysroot")[-1:]))
        for folder in self._values("library-path"):
            self._path.add(folder)
        self._named = set(self._values(INPUT))
        self._open_scripts: list[str] = []
        self._input_scripts = 0
        self._copying: list[InputFile] = []
        self.options = link_options(command, linker, self._open_script)
        self.items: list[Item] = []
        self.named_by: dict[int, list[Item]] = {}  # what each option brought in, by its position in the command
        self.paths: dict[Item, str] = {}  # where each shared library was found
        self._only_files = True
        self.scripted: set[int] = set()  # the positions of options with a script that does more than list files

        names = self._values("script") or self._values("default-script")[-1:]
        scripts = [self._parse(self._open_script(name)) for name in names]
        for script in scripts:
            self._adopt(script)
            self.options.script_entry = script.entry or self.options.script_entry
            self.options.requests += [statement for statement in script.statements if isinstance(statement, Request)]
            self.items += [item for entry in script.startup for item in self._script_input(entry, script, State())]
        self.options.default_script = all(script.inserts for script in scripts)
        if not command.has("nostdlib") and (self.options.default_script or linker != "bfd"):
            self._path.use_built_in_folders(linker)
        self._scripts = scripts  # those whose places on the line are yet to come
        self._last_state = walk_line(command, self.options, self.items, self._bring)
        for script in self._scripts:
            self.items += self._script_items(script, self._last_state)
        self._add_needed_libraries()

    def _values(self, option: str) -> list[str]:
        return [value for name, value in self._command.options if name == option]

    def _bring(self, position: int, name: str, value: str, state: State) -> list[Item]:
        if name == "just-symbols":  # -R with a folder is -rpath
            return [self._reader.symbols_only(value)] if os.path.isfile(value) else []
        self._only_files = name != "script"
        if name == INPUT:
            items = self._open(self._path.rooted(value), value, state)
        elif name == "library":
            items = self._library(value, state, "")
        else:
            items = self._script_items(self._scripts.pop(0), state)
        self.named_by[position] = items
        if not self._only_files:
            self.scripted.add(position)
        return items

    def added(self, files: list[str], libraries: list[str], folders: list[str]) -> list[Item]:
        """What a plugin adds once the line has been read."""
        state = State(static=self._last_state.static)
        for folder in folders:
            self._path.add(folder)
        items = [item for path in files for item in self._open(path, path, state)]
        return items + [item for name in libraries for item in self._library(name, state, "")]

    def _open(self, path: str, default_soname: str, state: State) -> list[Item]:
        if state.binary:
            return [self._reader.raw_binary(path)]
        if is_archive(self._reader.contents(path)):
            archive = self._reader.archive(path)
            archive.whole = state.whole_archive
            archive.excluded = is_excluded(self._command, os.path.basename(path))
            return [archive]
        file = self._reader.file(path, default_soname)
        if file is None:
            return self._input_script(path, state)
        if isinstance(file, Deferred) or file.kind is not FileKind.SHARED:
            return [file]
        if self._command.output_kind is OutputKind.REL or (state.static and self._linker in ("bfd", "lld")):
            raise InputError(path, "a shared library cannot be part of a static or relocatable link")
        if state.copy_needed:
            self._copying.append(file)
        self.paths[file] = path
        return [Library(file, state.as_needed)]

    def _library(self, name: str, state: State, place: str) -> list[Item]:
        static = state.static or self._command.output_kind is OutputKind.REL
        return self._first_usable(self._path.libraries(name, static), f"-l{name}", state, place)

    def _first_usable(self, candidates: Iterator[str], name: str, state: State, place: str) -> list[Item]:
        skipped = []
        for path in candidates:
            if self._reader.is_compatible(path) and self._has_compatible_format(path):
                return self._open(path, os.path.basename(path), state)
            skipped.append(path)
        cause = f"; {skipped[0]} is for another target" if skipped else ""
        if place:
            raise InputError(place, f"cannot find {name}{cause}")
        raise InputError(name, f"cannot find the library in any search folder{cause}")

    def _has_compatible_format(self, path: str) -> bool:
        """A script that stands in for a library, as `libc.so` does, gives its target in `OUTPUT_FORMAT`."""
        contents = self._reader.contents(path)
        is_binary = is_archive(contents) or contents.starts_with(ELF_MAGIC)
        if self._reader.is64 is None or is_binary or b"OUTPUT_FORMAT" not in contents.data:
            return True
        output_format = self._parse(self._lexer(path)).output_format
        return not output_format.startswith("elf32" if self._reader.is64 else "elf64")

    def _add_needed_libraries(self) -> None:
        """`--copy-dt-needed-entries` brings in the libraries that libraries need."""
        folders = [part for value in self._values("rpath-link") + self._values("rpath") for part in value.split(":")]
        for library in self._copying if self._linker == "bfd" else []:
            for name in library.needed:
                candidates = [name] if os.sep in name and os.path.isfile(name) else self._path.search([name], folders)
                path = next((path for path in candidates if self._reader.is_compatible(path)), None)
                file = self._reader.file(path, name) if path else None
                if isinstance(file, InputFile) and file not in self._copying:
                    self._copying.append(file)
                    self.items.append(Library(file))

    def _lexer(self, path: str) -> Lexer:
        return Lexer(path, decode_text(path, self._reader.contents(path).data))

    def _find_script(self, name: str, folders: list[str]) -> Lexer | None:
        path = self._path.script(name, folders)
        return None if path is None else self._lexer(path)

    def _open_script(self, name: str) -> Lexer:
        return self._find_script(name, []) or self._lexer(name)

    def _parse(self, lexer: Lexer) -> Script:
        return parse_script(lexer, self._find_script)

    def _adopt(self, script: Script) -> None:
        for keyword, place in script.commands.items():
            if self._linker == "mold" and keyword not in _MOLD_COMMANDS:
                raise UnsupportedInputError(place, f"mold does not understand {keyword} in a linker script")
        if not self._command.has("nostdlib"):
            for folder in script.search_dirs:
                self._path.add(folder)
        self.options.keeps += script.keeps
        self.options.discards += script.discards
        self.options.version_script.nodes += script.versions.nodes

    def _input_script(self, path: str, state: State) -> list[Item]:
        real_path = os.path.realpath(path)
        if real_path in self._open_scripts or len(self._open_scripts) > MAX_NESTING:
            raise InputError(path, "the script names itself as an input, or is nested too deeply")
        self._input_scripts += 1
        if self._input_scripts > MAX_INCLUDES:
            raise InputError(path, f"scripts are named as inputs more than {MAX_INCLUDES:,} times")
        try:
            script = self._parse_input(path)
        except InputError as error:
            if not self._reader.in_link_order:
                raise
            return [self._reader.deferred(self._reader.contents(path), None, error)]  # a plugin's IR may be text
        self._only_files = self._only_files and _LISTING_COMMANDS.issuperset(script.commands)
        self._adopt(script)
        if script.entry is not None and self._linker != "bfd":
            # GNU ld has asked for its entry point before it opens any input.
            self.options.script_entry = script.entry
        self._open_scripts.append(real_path)
        items = self._script_items(script, state)
        self._open_scripts.pop()
        return items

    def _parse_input(self, path: str) -> Script:
        if path.endswith(_SOURCE_SUFFIXES):
            raise UnsupportedInputError(path, "a source file; compile it first, with -flto -c")
        try:
            return self._parse(self._lexer(path))
        except InputError as error:
            cause = f"{error.cause} (it is no object or archive, so was read as a script)"
            raise InputError(error.file, cause) from None

    def _script_items(self, script: Script, state: State) -> list[Item]:
        items: list[Item] = []
        for statement in script.statements:
            if isinstance(statement, ScriptInput):
                items += self._script_input(statement, script, state)
            elif isinstance(statement, ScriptGroup):
                items.append(Group([i for entry in statement.inputs for i in self._script_input(entry, script, state)]))
            else:
                items.append(statement)
        return items

    def _script_input(self, entry: ScriptInput, script: Script, state: State) -> list[Item]:
        if entry.if_absent and (self._linker != "bfd" or entry.name in self._named):
            return []
        self._named.add(entry.name)
        if entry.as_needed:
            state = state._replace(as_needed=True)
        if entry.name.startswith("-l"):
            return self._library(entry.name[2:], state, entry.place)
        beside_script = bool(self._open_scripts) and self._linker != "mold"
        candidates = self._path.script_inputs(entry.name, script.path, beside_script)
        return self._first_usable(candidates, entry.name, state, entry.place)
