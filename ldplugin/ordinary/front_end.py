"""A link without IR, as a preview: what LTO would be told, could remove and would split."""

import os
from typing import NamedTuple

from ldplugin.inputs.command import LinkCommand
from ldplugin.inputs.words import expand_response_files
from ldplugin.ordinary.graph import SectionGraph
from ldplugin.report.text import plural
from ldplugin.result import Link
from resolution.graph import Graph
from resolution.ipa.options import WpaOptions
from resolution.resolver.inputs import Archive, FileKind, Group, InputFile, Item, Section, opened
from resolution.resolver.link import Resolver, resolve
from resolution.resolver.liveness import live_sections, placed_sections
from resolution.symbols import OutputKind, Resolution

_PREVAILING = (Resolution.PREVAILING_DEF, Resolution.PREVAILING_DEF_IRONLY, Resolution.PREVAILING_DEF_IRONLY_EXP)


class DeadSection(NamedTuple):
    file: str
    section: str
    size: int
    cause: str  # `unused`, `duplicate` (another file's comdat group won) or `discarded` (by a script)


class Preview:
    """Resolves the link again, with a twin that is IR in place of each of the user's own objects."""

    def __init__(self, link: Link) -> None:
        resolver = link.resolved.resolver
        self._foreign_folders, self._named = _toolchain_folders(link.command)
        self._objects = link.resolved.objects
        self.twins: dict[InputFile, InputFile] = {}
        imagined = resolve([self._imagine(item) for item in resolver.items], resolver.options)
        self.answers = {file: answers for file, answers in imagined.answers.items() if file in imagined.table.bindings}
        self.dead: list[DeadSection] = []  # what --gc-sections would remove, from all objects

    def _is_own(self, path: str) -> bool:
        return path in self._named or os.path.realpath(os.path.dirname(path)) not in self._foreign_folders

    def _imagine(self, item: Item) -> Item:
        item = opened(item)
        if isinstance(item, Group):
            return Group([self._imagine(inner) for inner in item.items])
        if isinstance(item, InputFile) and self._is_own(item.name):
            return self._twin(item) or item
        if not isinstance(item, Archive) or not self._is_own(item.name):
            return item
        source = item
        archive = Archive(item.name, item.member_names, lambda number, _: self._twin(source.member(number)), item.index)
        archive.whole, archive.start_lib, archive.excluded = item.whole, item.start_lib, item.excluded
        return archive

    def _twin(self, file: InputFile | None) -> InputFile | None:
        if file is None or file not in self._objects:
            return file
        twin = self.twins[file] = InputFile(file.name, FileKind.IR)
        for symbol in file.symbols:
            twin.add(symbol.spelling, symbol.kind, symbol.visibility, symbol.type, symbol.size, symbol.comdat)
        return twin

    def definitions(self) -> dict[str, Resolution]:
        return {
            symbol.name: answer
            for file, answers in self.answers.items()
            for symbol, answer in zip(file.symbols, answers, strict=True)
            if answer in _PREVAILING
        }


def _toolchain_folders(command: LinkCommand) -> tuple[set[str], set[str]]:
    """Where the driver's own files lie, which -flto would not change; and the words that the user gave."""
    if command.driver is None:
        return set(), set()
    words = {part for word in expand_response_files(command.driver.argv, []) for part in word.split(",")}
    searched = [value for name, value in command.options if name == "library-path"]
    return {os.path.realpath(path) for path in searched if path not in words and f"-L{path}" not in words}, words


def preview_of(link: Link) -> Preview:
    if link.resolved.preview is None:
        with link.timings.of("resolve as if IR"):
            link.resolved.preview = Preview(link)
    return link.resolved.preview


def _cause(resolver: Resolver, file: InputFile, section: Section, is_placed: bool) -> str:
    if is_placed:
        return "unused"
    return "discarded" if resolver.table.comdats.get(section.comdat, file) is file else "duplicate"


def read_graph(link: Link) -> None:
    resolver, objects, kind = link.resolved.resolver, link.resolved.objects, link.command.output_kind
    preview = preview_of(link)
    definitions = preview.definitions()
    with link.timings.of("find dead sections"):
        # A relocatable output keeps all that a later link could ask for.
        live = live_sections(resolver, definitions if kind is OutputKind.REL else ())
    with link.timings.of("build callgraph"):
        graph = SectionGraph(resolver, definitions)
        own_dead: list[DeadSection] = []
        for file in resolver.files:
            if file not in objects:
                continue
            elf, placed = objects[file], placed_sections(resolver, file)
            dead = [
                DeadSection(
                    file.name,
                    section.name,
                    elf.section_memory_size(index),
                    _cause(resolver, file, section, index in placed),
                )
                for index, section in enumerate(file.sections())
                if section.allocated and index not in live[file] and elf.section_memory_size(index)
            ]
            preview.dead += dead
            if file in preview.twins:
                own_dead += [section for section in dead if section.cause == "unused"]
                graph.add_object(file, elf, placed, live[file])
        graph.connect()
    options = WpaOptions(shared_library=kind is OutputKind.DYN, incremental=kind is OutputKind.REL)
    link.graph = Graph(graph.table, graph.unit_names, options)
    shared = f" ({graph.shared_sections:,} here hold several functions)" if graph.shared_sections else ""
    link.remarks += [
        "No input holds LTO bytecode, so this is a preview of what LTO would see. Sizes are bytes.",
        f"Dead code: {plural(len(own_dead), 'section')}, {plural(sum(dead.size for dead in own_dead), 'byte')}.",
        f"A section is the smallest unit, since calls inside one leave no relocation{shared}.",
        "Compile with -ffunction-sections -fdata-sections for a finer graph, and with -flto for LTRANS files.",
    ]
