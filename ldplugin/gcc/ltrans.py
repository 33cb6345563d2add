"""Builds LTRANS files: each partition as one merged unit, which `lto1 -fltrans` compiles on its own.

Trees and nodes are written afresh. Bodies are copied as they are, still compressed: they name trees only through their
decl states, and those are rewritten to lead to the merged ones.
"""

import struct
from typing import Final, final

from librt.strings import BytesWriter, write_u32_be, write_u32_le
from librt.vecs import vec
from mypy_extensions import i64, u32

from ldplugin.gcc import shapes
from ldplugin.gcc.body_writer import MadeBody
from ldplugin.gcc.container import Container
from ldplugin.gcc.final_decls import FinalDecls
from ldplugin.gcc.icf.wrappers import make_wrapper_body
from ldplugin.gcc.modref import calls_only_itself, read_summaries
from ldplugin.gcc.node_format import streamed
from ldplugin.gcc.node_writer import NodeWriter
from ldplugin.gcc.program import Program, needs_body
from ldplugin.gcc.stream import OutputStream, OutputStrings
from ldplugin.gcc.tree_writer import TreeWriter
from ldplugin.gcc.trees import NULL_TREE
from ldplugin.gcc.unit import SECTION_PREFIX, Reading, Unit
from resolution.callgraph import Node, ToplevelAsm
from resolution.partition.boundary import Partition
from resolution.partition.plan import Plan

_UNIT_ID: Final = ".1"  # any will do, since a file holds one unit; a fixed one keeps the output reproducible
_NO_NODE_COUNT: Final = 0xFFFFFFFF


@final
class LtransWriter:
    def __init__(self, program: Program, plan: Plan) -> None:
        self._program: Final = program
        self._plan: Final = plan
        self._model: Final = program.units[0]
        self._suffix: Final = _UNIT_ID if program.release.ltrans_sections_have_ids else ""
        called = {node for partition in plan.partitions for node in partition.boundary if node.is_function}
        self._modref: Final = read_summaries(program, {node for node in called if calls_only_itself(node)})
        self._decls: Final = FinalDecls(program, plan.promotion)
        self._trees: Final = TreeWriter(program.trees, self._decls.replacements)
        self._nodes: Final = NodeWriter(program, plan)
        self._states = BytesWriter()

    def build(self, partition: Partition) -> list[bytes]:
        """The file, in pieces."""
        self._trees.start_file()
        self._nodes.start_file(partition)
        self._states = BytesWriter()
        file = Container(self._model.elf)
        self._add_summary(file, "lto", [self._model.raw_section(self._model.summaries["lto"])])

        global_state = [self._decls.of(node) for node in self._nodes.encoder]
        self._add_modref(file, global_state)
        definitions = _definitions(partition)
        for node in definitions:
            self._decls.show_initializer(node, True)
        try:
            with Reading(self._model, "decls"):
                bodies = [node for node in definitions if _has_body_section(node)]
                self._add_decls_and_bodies(file, vec[u32]([u32(tree) for tree in global_state]), bodies)
        finally:
            for node in definitions:
                self._decls.show_initializer(node, False)

        self._add_parts(file, "symbol_nodes", [self._nodes.symbol_nodes()])
        self._add_parts(file, "refs", [self._nodes.references()])
        if partition.asms:
            self._add_asms(file, partition.asms)
        # LTRANS insists on this summary. With no records, it assumes nothing.
        self._add_parts(file, "reference", [b"\0"])
        return file.finish()

    def _words(self, values: list[int]) -> bytes:
        return struct.pack(f"{'>' if self._model.big_endian_host else '<'}{len(values)}I", *values)

    def _add_summary(self, file: Container, kind: str, chunks: list[bytes]) -> None:
        file.add(f"{SECTION_PREFIX}.{kind}{self._suffix}", chunks)

    def _add_parts(self, file: Container, kind: str, parts: list[bytes]) -> None:
        self._add_summary(file, kind, [self._words([len(part) for part in parts]), *parts])

    def _add_modref(self, file: Container, global_state: list[int]) -> None:
        encoder = self._nodes.encoder
        indices = [index for index, node in enumerate(encoder) if node in self._modref]
        out = OutputStream()
        out.uhwi(len(indices))
        for index in indices:
            out.uhwi(index)
            self._modref[encoder[index]].write(out, global_state)
        out.uhwi(0)
        self._add_summary(file, "ipa_modref", [self._words([out.size(), 0, 0]), out.getvalue()])

    def _add_decls_and_bodies(self, file: Container, global_state: vec[u32], bodies: list[Node]) -> None:
        self._state_word(1 + len(bodies))
        self._write_state(self._program.trees.void_type, False, global_state)
        by_unit: dict[Unit, list[Node]] = {}
        for node in bodies:
            if node.made_from is None and node.folded_into is None:
                by_unit.setdefault(streamed(node).unit, []).append(node)
            else:
                made = self._made_body(node)
                self._write_state(self._decls.of(node), False, made.state)
                file.add(self._body_name(node), [made.section])
        for unit, nodes in by_unit.items():
            self._copy_bodies(file, unit, nodes)
        states, main, strings = (
            self._states.getvalue(),
            self._trees.out.getvalue(),
            self._trees.strings.stream.getvalue(),
        )
        header = self._words([len(main), len(strings), len(states), _NO_NODE_COUNT])
        self._add_summary(file, "decls", [header, states, main, strings])

    def _made_body(self, node: Node) -> MadeBody:
        if node.folded_into is None:
            return self._decls.made_bodies[node]
        scope, address = self._decls.wrappers[node]
        return make_wrapper_body(self._program.merger, self._program.sections, node, scope, address)

    def _body_name(self, node: Node) -> str:
        return f"{SECTION_PREFIX}{self._plan.promotion.name_of(node)}.{node.order}{self._suffix}"

    def _copy_bodies(self, file: Container, unit: Unit, nodes: list[Node]) -> None:
        """Adds their sections, and writes their decl states."""
        # A file has one codec, but two builds of one release may differ in theirs.
        as_it_is = unit.compression == self._model.compression
        if as_it_is:
            sections = unit.elf.sections_data([unit.bodies.get(streamed(node).order) for node in nodes])
        else:
            sections = [self._uncompressed_body(node) for node in nodes]
        for node, section in zip(nodes, sections, strict=True):
            origin = streamed(node)
            state = unit.body_state(origin.decl)
            if node.redirected:
                self._redirect(state, node.redirected)
            self._write_state(self._decls.of(node), as_it_is and unit.body_is_compressed(origin.decl), state)
            file.add(self._body_name(node), [section])

    def _uncompressed_body(self, node: Node) -> bytes:
        origin = streamed(node)
        with Reading(origin.unit, node.name):
            return self._program.sections.body(origin.unit, origin.order, origin.decl)

    def _redirect(self, state: vec[u32], redirected: dict[Node, Node]) -> None:
        substitutes = {self._decls.of(old): self._decls.of(new) for old, new in redirected.items()}
        for index in range(len(state)):
            tree = self._trees.stand_in(i64(state[index]))
            state[index] = u32(substitutes.get(tree, tree))

    def _write_state(self, owner: i64, compressed: bool, state: vec[u32]) -> None:
        self._state_word(2 * self._trees.slot_of(owner) + (1 if compressed else 0))
        self._state_word(len(state))
        for tree in state:
            self._state_word(self._trees.slot_of(i64(tree)))

    def _state_word(self, value: i64) -> None:
        if self._model.big_endian_host:
            write_u32_be(self._states, u32(value))
        else:
            write_u32_le(self._states, u32(value))

    def _add_asms(self, file: Container, asms: list[ToplevelAsm]) -> None:
        release = self._program.release
        out, strings = OutputStream(), OutputStrings()
        if release.has_asm_nodes:
            out.uhwi(len(asms))
        for asm in asms:
            if release.has_asm_nodes:  # a string constant, with no flags and no type
                out.uhwi(shapes.FIRST_TREE_TAG + release.code_of["string_cst"])
                out.uhwi(strings.add(asm.text))
                out.close_bitpack()
                out.hwi(NULL_TREE)
            else:
                out.uhwi(strings.add(asm.text))
            out.hwi(asm.order)
        if not release.has_asm_nodes:
            out.uhwi(0)
        self._add_parts(file, "asm", [out.getvalue(), strings.stream.getvalue()])


def _definitions(partition: Partition) -> list[Node]:
    """The nodes whose bodies or initializers the file carries. An inline copy needs the body of its original."""
    found: dict[Node, None] = {}
    for node in partition.members + partition.folded:
        if node.definition:
            found[node.original()] = None
    return list(found)


def _has_body_section(node: Node) -> bool:
    """The original of an inline copy may itself have become a declaration."""
    return needs_body(node) or (node.is_function and not node.alias)
