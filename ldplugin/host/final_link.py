"""The final link: the same command for a linker without plugins, with the returned objects in place of the IR.

They stand where the first claimed file stood, as under GNU ld. An archive that holds IR gives way to a copy with only
the ordinary members that the link pulled, since its index would lead the real linker to the IR again.
"""

import os
import subprocess
from contextlib import nullcontext
from typing import Final

from ldplugin.errors import ToolError, UnsupportedInputError
from ldplugin.host.interface import Tag
from ldplugin.host.real_linker import linker_environment
from ldplugin.inputs.command import LinkCommand
from ldplugin.inputs.line import Line
from ldplugin.inputs.options import spelled_options
from ldplugin.inputs.reader import Reader
from ldplugin.inputs.words import join_words
from ldplugin.output_names import is_device
from ldplugin.staging import Staging
from resolution.diagnostics import Diagnostic, Severity
from resolution.resolver.inputs import Archive, Deferred, FileKind, Group, InputFile, Item, Library, opened
from resolution.resolver.link import Resolver, flatten
from resolution.resolver.records import Extraction
from resolution.symbols import SymbolKind

_FOR_COLLECT2: Final = ("flto", "flto-partition", "fno-lto", "fuse-ld")
_ACTED_ON: Final = ("plugin", "plugin-opt", "start-lib", "end-lib", "why-extract", "trace-symbol", "dependency-file")
_LONGEST_COMMAND: Final = 100_000


class FinalLink:
    def __init__(self, command: LinkCommand, line: Line, reader: Reader, resolver: Resolver, scratch: str) -> None:
        self._command = command
        self._line = line
        self._reader = reader
        self._resolver = resolver
        self._scratch = scratch
        self._pulls: dict[Archive, list[Extraction]] = {}
        for pull in resolver.extractions:
            self._pulls.setdefault(pull.archive, []).append(pull)
        self._still_used = {
            resolver.table.target(symbol.name)
            for file in resolver.table.compiled
            for symbol in file.symbols
            if symbol.kind is SymbolKind.UNDEF
        }
        self._ir_names = {file.name for file in resolver.loader.claimed}
        self._with_ir = {
            item.name
            for item in flatten(resolver.items)
            if isinstance(item, Archive) and any(file.kind is FileKind.IR for file in item.members_read)
        }
        self._copies: dict[str, str] = {}  # the archive that each stands for
        self._unplaced: list[str] = []

    def run(self, linker: str, added: dict[Tag, list[str]]) -> tuple[bool, list[Diagnostic]]:
        """Whether the output was written, and what the linker said."""
        output = self._command.output
        words = self._arguments(added)
        if sum(map(len, words)) > _LONGEST_COMMAND:
            listing = os.path.join(self._scratch, "arguments")
            with open(listing, "wb") as file:
                file.write(os.fsencode(join_words(words)))
            words = [f"@{listing}"]
        with nullcontext() if is_device(output) else Staging(output, self._reader.paths) as staging:
            target = staging.stage(output) if staging else output
            command = [linker, *words, "-o", target]
            try:
                result = subprocess.run(command, stderr=subprocess.PIPE, env=linker_environment(linker), check=False)
            except OSError as error:
                raise ToolError(f"cannot run {linker}: {error.strerror}") from None
            if staging and (result.returncode or not os.path.exists(target)):
                staging.withdraw(output)
        text = os.fsdecode(result.stderr).strip()
        for ours, theirs in {**self._copies, target: output}.items():
            text = text.replace(ours, theirs)
        if result.returncode:
            return False, [Diagnostic("link-failed", Severity.ERROR, f"the final link failed:\n{text}")]
        self._write_dependencies(added[Tag.ADD_INPUT_FILE])
        return True, [Diagnostic("tool-output", Severity.NOTE, f"the final link said:\n{text}")] if text else []

    def _write_dependencies(self, temporary: list[str]) -> None:
        """The real linker's list would have our temporary files in place of the IR."""
        for path in [value for name, value in self._command.options if name == "dependency-file"][-1:]:
            names = [name for name in dict.fromkeys(self._reader.paths) if name not in temporary]
            target, *needed = (
                name.replace("$", "$$").replace(" ", "\\ ").replace("#", "\\#")
                for name in [self._command.output, *names]
            )
            text = " \\\n  ".join([f"{target}:", *needed]) + "\n" + "".join(f"\n{name}:\n" for name in needed)
            with Staging(path, self._reader.paths) as staging:
                staging.write(path, [os.fsencode(text)])

    def _arguments(self, added: dict[Tag, list[str]]) -> list[str]:
        self._unplaced = [_as_input(path) for path in added[Tag.ADD_INPUT_FILE]]
        words: list[str] = []
        searched: set[str] = set()  # the libraries that follow the returned objects anyway
        for position, ((name, value), spelled) in enumerate(spelled_options(self._command.arguments)):
            items = self._line.named_by.get(position, [])
            if name == "library" and not self._unplaced:
                searched.add(value)
            if any(self._changes(item) for item in flatten(items)):
                if position not in self._line.scripted:
                    spelled = [word for item in items for word in self._words(item)]
                elif any(self._holds_ir(item) for item in flatten(items)):
                    cause = "the script names LTO inputs and does more than list files; name them on the command line"
                    raise UnsupportedInputError(value, cause)
            if name not in (*_FOR_COLLECT2, *_ACTED_ON, "output"):
                words += spelled
        libraries = [f"-l{name}" for name in dict.fromkeys(added[Tag.ADD_INPUT_LIBRARY]) if name not in searched]
        words += [*self._unplaced, *(f"-L{folder}" for folder in added[Tag.SET_EXTRA_LIBRARY_PATH])]
        return words + (["--start-group", *libraries, "--end-group"] if libraries else [])

    def _holds_ir(self, item: Item) -> bool:
        item = opened(item)
        if isinstance(item, Archive):
            return item.name in self._with_ir
        return isinstance(item, InputFile) and item.kind is FileKind.IR

    def _changes(self, item: Item) -> bool:
        if isinstance(item, Deferred) and item.file() not in self._resolver.table.bindings:
            return True  # it was left out of a --start-lib
        return self._holds_ir(item) or (isinstance(item, Archive) and bool(self._forced(item)))

    def _forced(self, archive: Archive) -> list[int]:
        """A member that IR pulled stays in the link, with its constructors, even if LTO removed the reference."""
        pulls = [pull for pull in self._pulls.get(archive, []) if pull.file.kind is not FileKind.IR]
        if archive.name not in self._with_ir:
            pulls = [pull for pull in pulls if pull.reference in self._ir_names and pull.symbol not in self._still_used]
        return [pull.number for pull in pulls]

    def _words(self, item: Item) -> list[str]:
        item = opened(item)
        if isinstance(item, Group):
            return ["--start-group", *(word for inner in item.items for word in self._words(inner)), "--end-group"]
        if isinstance(item, Library):
            state = "--as-needed" if item.as_needed else "--no-as-needed"
            return ["--push-state", state, _as_input(self._line.paths[item.file]), "--pop-state"]
        if isinstance(item, InputFile):
            if item not in self._resolver.table.bindings:
                return []
            return self._place() if item.kind is FileKind.IR else [_as_input(item.name)]
        assert isinstance(item, Archive)
        words = self._place() if any(pull.file.kind is FileKind.IR for pull in self._pulls.get(item, [])) else []
        if members := self._forced(item):
            words += ["--push-state", "--whole-archive", self._copy(item, members), "--pop-state"]
        return words if item.name in self._with_ir else [*words, _as_input(item.name)]

    def _place(self) -> list[str]:
        objects, self._unplaced = self._unplaced, []
        return objects

    def _copy(self, archive: Archive, numbers: list[int]) -> str:
        """It keeps the names of the archive and its members, which scripts and --exclude-libs match."""
        source = self._reader.archive_file(archive.name)
        folder = os.path.join(self._scratch, f"archive{len(self._copies)}")
        path = os.path.join(folder, os.path.abspath(archive.name).lstrip(os.sep))
        os.makedirs(os.path.dirname(path))
        self._copies[path] = archive.name
        names = [os.fsencode(os.path.basename(source.members[number].name)) + b"/\n" for number in numbers]
        with open(path, "wb") as file:
            file.write(b"!<arch>\n" + _member("//", b"".join(names)))
            offset = 0
            for number, name in zip(numbers, names, strict=True):
                file.write(_member(f"/{offset}", source.contents(number).data))
                offset += len(name)
        return path


def _member(name: str, data: bytes) -> bytes:
    data += b"\n" * (len(data) % 2) if name == "//" else b""
    return f"{name:16}{0:<12}{0:<6}{0:<6}{644:<8}{len(data):<10}`\n".encode() + data + b"\n" * (len(data) % 2)


def _as_input(path: str) -> str:
    return os.path.join(".", path) if path.startswith(("-", "@", "=")) else path
