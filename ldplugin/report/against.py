"""`--against`: gives the bytes of a linked program back to their objects, and holds it against the plan."""

import io
import re
from collections import Counter
from typing import Final, NamedTuple

from ldplugin.demangle import demangle
from ldplugin.errors import UnsupportedInputError
from ldplugin.inputs.files import decode_name, read_file
from ldplugin.report.text import plural, table
from ldplugin.report.why import Entry, Explainer
from ldplugin.result import Link
from resolution.callgraph import Node
from resolution.diagnostics import some
from resolution.resolver.records import Exposure

_OBJECTS_LISTED: Final = 40
_NAMES_LISTED: Final = 8
# What GCC appends to the name of a part or a copy of a function.
_SUFFIX: Final = r"(\.(cold|part|constprop|isra|localalias|lto_priv|llvm)(\.\d+)?)$"
_LTO_FILES: Final = ("<artificial>", "ld-temp.o", "")
_UNKNOWN: Final = "(no known object)"


class Placed(NamedTuple):
    """A function or variable of the linked program."""

    name: str
    address: tuple[int, int]  # the section, and the value
    size: int
    is_code: bool
    source: str  # of a local symbol: the name in the file symbol before it
    block: int  # the number of that file symbol


class Binary(NamedTuple):
    symbols: list[Placed]
    exports: set[str]
    loaded_bytes: int


def read_binary(path: str) -> Binary:
    import lief

    lief.logging.disable()
    data = read_file(path)
    binary = lief.ELF.parse(io.BytesIO(data)) if data.startswith(b"\x7fELF") else None
    if binary is None or not len(binary.sections):
        raise UnsupportedInputError(path, "not a linked ELF program or library, or a damaged one")
    if binary.header.file_type == lief.ELF.Header.FILE_TYPE.REL:
        raise UnsupportedInputError(path, "an object, where a linked program or library is needed")
    if not len(binary.symtab_symbols):
        raise UnsupportedInputError(path, "it has no symbol table; give the file as it was before it was stripped")

    def text(name: str | bytes) -> str:
        return decode_name(name) if isinstance(name, bytes) else name

    kinds, local = lief.ELF.Symbol.TYPE, lief.ELF.Symbol.BINDING.LOCAL
    symbols: list[Placed] = []
    source, block = "", 0
    for symbol in binary.symtab_symbols:
        name = text(symbol.name)
        if symbol.type == kinds.FILE:
            source, block = name, block + 1
        elif symbol.shndx and symbol.type in (kinds.FUNC, kinds.GNU_IFUNC, kinds.OBJECT, kinds.TLS):
            is_code = symbol.type in (kinds.FUNC, kinds.GNU_IFUNC)
            origin = (source, block) if symbol.binding == local else ("", 0)
            symbols.append(Placed(name, (symbol.shndx, symbol.value), symbol.size, is_code, *origin))
    exports = {text(symbol.name) for symbol in binary.dynamic_symbols if symbol.shndx}
    loaded = sum(section.size for section in binary.sections if section.has(lief.ELF.Section.FLAGS.ALLOC))
    return Binary(symbols, exports, loaded)


class _Attribution:
    def __init__(self, link: Link, binary: Binary) -> None:
        self.link = link
        self.explainer = explainer = Explainer(link)
        self.nodes: dict[str, list[Node]] = {}
        for entry in explainer.entries:
            if entry.node is not None and explainer.is_defined(entry.node):
                for name in {entry.name, explainer.final_name(entry)}:
                    self.nodes.setdefault(name, []).append(entry.node)
        # Statics of one name keep it if they are in different partitions. Their neighbours tell them apart.
        self.votes: dict[int, Counter[int]] = {}
        for symbol in binary.symbols:
            nodes = self._candidates(symbol)
            if len(nodes) == 1:
                self.votes.setdefault(symbol.block, Counter()).update(explainer.homes.get(nodes[0], []))

    def _candidates(self, symbol: Placed) -> list[Node]:
        if symbol.source not in _LTO_FILES and self.link.program is not None:
            return []
        name = symbol.name
        while name not in self.nodes and (suffix := re.search(_SUFFIX, name)):
            name = name[: suffix.start()]
        return self.nodes.get(name) or self.nodes.get(name.partition("@")[0], [])

    def node_of(self, symbol: Placed) -> Node | None:
        votes = self.votes.get(symbol.block, Counter())

        def likelihood(node: Node) -> tuple[bool, int]:
            homes = self.explainer.homes.get(node, [])
            return self.final_name(node) == symbol.name, max([votes[home] for home in homes], default=-1)

        return max(self._candidates(symbol), key=likelihood, default=None)

    def final_name(self, node: Node) -> str:
        return self.explainer.final_name(Entry(node.name, node))

    def file_of(self, symbol: Placed, node: Node | None) -> str:
        if node is not None:
            return self.explainer.file_of(node)
        known = self.link.resolved.resolver.symbols.get(symbol.name.partition("@")[0])
        if known is not None and known.winner is not None and symbol.source in _LTO_FILES:
            return known.winner.file.name
        return _UNKNOWN if symbol.source in _LTO_FILES else f"(statics of {symbol.source})"


def compare_with_binary(link: Link, path: str) -> str:
    binary = read_binary(path)
    attribution = _Attribution(link, binary)
    owners = [(symbol, attribution.node_of(symbol)) for symbol in binary.symbols]
    lines = _bytes_by_object(path, binary, attribution, owners)
    if link.plan is not None:
        differences = _differences(binary, attribution, owners)
        lines += ["", "where it differs from the plan:" if differences else "it does not differ from the plan"]
        lines += differences
    return "".join(f"{line}\n" for line in lines)


def _bytes_by_object(
    path: str, binary: Binary, attribution: _Attribution, owners: list[tuple[Placed, Node | None]]
) -> list[str]:
    code: Counter[str] = Counter()
    data: Counter[str] = Counter()
    # Aliases and folded functions share their bytes.
    for symbol, node in {owner[0].address: owner for owner in sorted(owners, key=lambda owner: owner[0].size)}.values():
        (code if symbol.is_code else data)[attribution.file_of(symbol, node)] += symbol.size
    totals = code + data
    rows: list[tuple[object, ...]] = [("code", "data", "object")]
    rows += [(code[file], data[file], file) for file, _ in totals.most_common(_OBJECTS_LISTED)]
    rest = [file for file, _ in totals.most_common()[_OBJECTS_LISTED:]]
    if rest:
        rows.append((sum(code[file] for file in rest), sum(data[file] for file in rest), f"{len(rest):,} more objects"))
    return [
        f"{path}: {totals.total():,} of its {plural(binary.loaded_bytes, 'byte')} in memory belong to symbols; "
        "inlined code counts for its caller",
        *table(rows, ">><"),
    ]


def _differences(binary: Binary, attribution: _Attribution, owners: list[tuple[Placed, Node | None]]) -> list[str]:
    explainer, name_of = attribution.explainer, attribution.final_name
    found = {node for _, node in owners if node is not None}
    names = {symbol.name for symbol in binary.symbols}
    planned = [
        node
        for node in explainer.homes
        if node.is_real_symbol() and not (node.constant_pool or node.symver or node.name.startswith(".L"))
    ]
    absent = [node for node in planned if node not in found and name_of(node) not in names]
    present = [node for node in planned if node in found]
    exports = {name for name, symbol in explainer.resolver.symbols.items() if _is_exported(symbol.exposure)}
    exported = [node for node in present if node.externally_visible and node.name in exports]
    kinds = {
        "planned, but inlined, folded or collected": [name_of(node) for node in absent],
        "planned to go, but there": [
            symbol.name for symbol, node in owners if node is not None and node not in explainer.homes
        ],
        "under another name than planned": [
            symbol.name
            for symbol, node in owners
            if node in explainer.homes and node is not None and _bare(symbol.name) != name_of(node)
        ],
        "planned as local, but exported": [
            node.name for node in present if not node.externally_visible and name_of(node) in binary.exports
        ],
        "planned as exported, but not": [node.name for node in exported if node.name not in binary.exports],
        "from no input": [
            symbol.name for symbol, node in owners if symbol.size and attribution.file_of(symbol, node) == _UNKNOWN
        ],
    }
    return [
        f"  {kind} ({len(names):,}): {some([demangle(name) for name in names], _NAMES_LISTED)}"
        for kind, names in kinds.items()
        if names
    ]


def _bare(name: str) -> str:
    """A version, or the cold part of a function, is no departure from the plan."""
    return re.sub(r"(@.*|\.cold(\.\d+)?)$", "", name)


def _is_exported(exposure: Exposure | None) -> bool:
    return exposure in (Exposure.SHARED_OUTPUT, Exposure.EXPORT_DYNAMIC, Exposure.DYNAMIC_LIST)
