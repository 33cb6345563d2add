"""From a link command to resolved symbols."""

from __future__ import annotations

from typing import TYPE_CHECKING, final

from ldplugin.errors import UsageError
from ldplugin.gcc.symtab import IrFile, read_ir_file
from ldplugin.inputs.command import LinkCommand
from ldplugin.inputs.elf import ElfFile
from ldplugin.inputs.files import Contents
from ldplugin.inputs.line import Line
from ldplugin.inputs.reader import Reader, holds_llvm_ir
from resolution.diagnostics import Diagnostic, Severity
from resolution.resolver.inputs import Archive, FileKind, InputFile
from resolution.resolver.link import Resolver, flatten
from resolution.resolver.problems import Problems
from resolution.symbols import SLIM_MARKER

if TYPE_CHECKING:
    from ldplugin.llvm.files import BitcodeFile
    from ldplugin.ordinary.front_end import Preview

__all__ = ["IrFile", "ResolvedLink", "open_line", "read_line", "resolve_inputs"]


@final
class ResolvedLink:
    """A link up to the point where the plugin has its answers. `resolver` holds every decision and its reason."""

    def __init__(self, resolver: Resolver, ir_files: list[IrFile], paths: list[str]) -> None:
        self.resolver = resolver
        self.ir_files = ir_files  # in claim order
        self.bitcode_files: list[BitcodeFile] = []  # those that hold LLVM's IR instead
        self.objects: dict[InputFile, ElfFile] = {}  # the ordinary ones that were read
        self.preview: Preview | None = None  # of a link without IR: the answers that -flto would bring
        self.paths = paths  # every file that was read
        self._problems = Problems(resolver)
        # All but those that hang on whether IR code is live.
        self.diagnostics = _unclaimed_ir(resolver) + self._problems.diagnostics
        self.imported = self._problems.imported  # undefined, and allowed to be
        self.hosted = resolver.options.hosted
        self.reached_plugin = resolver.reached_plugin and bool(ir_files)
        self.has_ir_undefined = bool(self._problems.doubtful)

    @property
    def counts(self) -> dict[str, int]:
        """How many files of each kind joined the link. Members count once more, as IR or ordinary objects."""
        kinds = [file.kind for file in self.resolver.files]
        archives = {item.name for item in flatten(self.resolver.items) if isinstance(item, Archive)}
        return {
            "ir_objects": kinds.count(FileKind.IR),
            "regular_objects": kinds.count(FileKind.REGULAR),
            "shared_libraries": kinds.count(FileKind.SHARED),
            "archives": len(archives),
            "archive_members": len(self.resolver.extractions),
        }

    def undefined_diagnostics(self, live_users: dict[str, list[tuple[str, str]]]) -> list[Diagnostic]:
        """`live_users` gives, for each name that surviving IR uses without defining it, (file, symbol) of each user."""
        return self._problems.after_lto(live_users)


@final
class _Plugins:
    """Claims what GCC's plugin would, and what LLVM's would."""

    def __init__(self, command: LinkCommand) -> None:
        self.command = command
        # A driver that passes no plugin, as under -fno-lto, has fat objects linked as ordinary ones.
        self.loaded = command.driver is None or command.has("plugin") or command.linker == "lld"
        self.files: dict[InputFile, IrFile] = {}
        self.bitcode: dict[InputFile, BitcodeFile] = {}

    def claim(self, contents: Contents, elf: ElfFile | None) -> InputFile | None:
        file = read_ir_file(elf, contents.path, contents.offset) if elf is not None and self.loaded else None
        if file is None:
            return self._claim_llvm(contents, elf) if holds_llvm_ir(contents, elf) else None
        self.files[file.input] = file
        return file.input

    def _claim_llvm(self, contents: Contents, elf: ElfFile | None) -> InputFile | None:
        from ldplugin.llvm.files import claim

        file = claim(contents, elf, self.command)
        if file is None:
            return None
        self.bitcode[file.input] = file
        return file.input


def open_line(command: LinkCommand, linker: str, reader: Reader) -> Line:
    line = Line(command, linker, reader)
    if not line.items:
        raise UsageError("no input files")
    return line


def read_line(line: Line) -> Resolver:
    """Resolution up to the answers for the plugin."""
    resolver = Resolver(line.items, line.options)
    resolver.read_inputs()
    if line.options.hosted and resolver.symbols["_start"].winner is not None:
        line.options.hosted = False  # one of the objects is the start-up file
        return read_line(line)
    resolver.answer_plugin()
    return resolver


def resolve_inputs(command: LinkCommand, linker: str | None = None) -> ResolvedLink:
    """Reads all that the command names, and resolves it by the rules of its linker, or of `linker`."""
    plugin = _Plugins(command)
    reader = Reader(plugin.claim)
    resolver = read_line(open_line(command, linker or command.linker, reader))
    resolver.finish()
    ir_files = [plugin.files[file] for file in resolver.answers if file in plugin.files]
    for ir_file in ir_files:
        ir_file.answers = resolver.answers[ir_file.input]
    resolved = ResolvedLink(resolver, ir_files, command.response_files + reader.paths)
    resolved.objects = reader.objects
    if plugin.bitcode:
        resolved.bitcode_files = [plugin.bitcode[file] for file in resolver.answers if file in plugin.bitcode]
        for bitcode in resolved.bitcode_files:
            bitcode.answers = resolver.answers[bitcode.input]
        from ldplugin.llvm.files import refusals

        refused = refusals(command, [file.name for file in ir_files], resolved.bitcode_files)
        resolved.diagnostics[:0] = refused
        resolved.reached_plugin = resolver.reached_plugin and bool(resolver.answers) and not refused
    return resolved


def _unclaimed_ir(resolver: Resolver) -> list[Diagnostic]:
    marker = resolver.symbols.get(SLIM_MARKER)
    files = tuple(mention.file.name for mention in marker.mentions) if marker else ()
    if not files:
        return []
    message = f"{', '.join(files)}: holds only LTO bytecode, but the command loads no plugin; link with -flto"
    return [Diagnostic("plugin-needed", Severity.ERROR, message, (), files)]
