"""Finds the symbols with equal contents. It needs no more than their nodes and calls, so a worker can do it early.

Each step is dearer than the last, and is taken only for the symbols that the last left together: the hash in `.icf`;
the *outline*, from the decl and from the types that `.icf` says a function accesses; and the spelling of the body.
"""

from typing import Final, final

from librt.vecs import append, vec
from mypy_extensions import i64, u8

from ldplugin.gcc import shapes
from ldplugin.gcc.bodies.function_reader import FunctionReader
from ldplugin.gcc.bodies.sections import open_body, read_bodies_ahead, read_initializer
from ldplugin.gcc.class_hierarchy import ClassReader
from ldplugin.gcc.icf.functions import has_register_parameters, spell_function
from ldplugin.gcc.icf.spelling import IncomparableError, Speller
from ldplugin.gcc.icf.type_keys import TypeKeys
from ldplugin.gcc.node_format import streamed
from ldplugin.gcc.node_reader import node_at
from ldplugin.gcc.scalars import Scalars
from ldplugin.gcc.stream import MalformedError, OutputStream
from ldplugin.gcc.summaries import open_summary
from ldplugin.gcc.tree_merge import TreeMerger
from ldplugin.gcc.tree_reader import TreeReader
from ldplugin.gcc.trees import ALIGN, BASE, LINKAGE, OWN_FLAGS
from ldplugin.gcc.unit import Reading, SectionReader, Unit
from resolution.callgraph import LOAD, Node, SymbolTable
from resolution.int_maps import IntMap
from resolution.ipa.icf.candidates import CANNOT_FORWARD, Candidate
from resolution.ipa.inline import function_options
from resolution.ipa.inline.values import OPAQUE_TYPE
from resolution.ipa.prevailing import survivor_of

_EFFECTS: Final = shapes.TREE_READONLY | shapes.TREE_THIS_VOLATILE | shapes.DECL_NOTHROW
_STRUCTOR: Final = shapes.DECL_CXX_CONSTRUCTOR | shapes.DECL_CXX_DESTRUCTOR
_OWN_FLAGS: Final = """
    novops returns_twice malloc decl_type operator_delete static_chain no_inline_warning no_instrument no_limit_stack
    pure looping_const_or_pure replaceable_operator
"""
_STEPS_PER_BYTE: Final = 8
_LEAST_STEPS: Final = 4096


# A Candidate as plain data, with uids for nodes.
Found = tuple[int, list[int], list[bool], int]


def candidates_of(table: SymbolTable, groups: list[list[Found]]) -> list[list[Candidate]]:
    nodes = table.every_node
    return [
        [
            Candidate(nodes[uid], [nodes[used] for used in symbols], addresses, words)
            for uid, symbols, addresses, words in group
        ]
        for group in groups
    ]


@final
class Comparer:
    def __init__(
        self, merger: TreeMerger, sections: SectionReader, scalars: Scalars, classes: ClassReader | None
    ) -> None:
        release = merger.trees.release
        self._merger: Final = merger
        self._trees: Final = merger.trees
        self._sections: Final = sections
        self._scalars: Final = scalars
        self._classes: Final = classes
        self._types: Final = TypeKeys(scalars)
        self._functions: Final = FunctionReader(release)
        self._own_flags: Final[i64] = sum([release.function_flags.mask(name) for name in _OWN_FLAGS.split()])
        self._returns_twice: Final[i64] = release.function_flags.mask("returns_twice")
        self._by_hash: Final[IntMap[list[Node]]] = IntMap()
        self._access_types: vec[i64] = vec[i64]([0])  # for each symbol, how many there are and then the types

    def find_groups(self, units: list[Unit], table: SymbolTable) -> list[list[Found]]:
        for unit in units:
            if "icf" in unit.summaries:
                with Reading(unit, "icf") as reading:
                    self._read(unit, open_summary(reading, self._merger, self._sections))
        by_unit: dict[Unit, list[tuple[int, Node]]] = {}
        for number, nodes in enumerate(self._by_outline(table)):
            for node in nodes:
                by_unit.setdefault(streamed(node).unit, []).append((number, node))
        groups: dict[tuple[int, bytes], list[Found]] = {}
        for unit, members in by_unit.items():
            read_bodies_ahead(unit, [node for _, node in members])
            for number, node in members:
                spelt = self._spell(node)
                if spelt is not None:
                    groups.setdefault((number, spelt[0]), []).append(spelt[1])
        if self._classes is not None and self._classes.gave_up:
            return []
        return [group for group in groups.values() if len(group) > 1]

    def _read(self, unit: Unit, reader: TreeReader) -> None:
        stream = reader.stream
        for _symbol in range(stream.count()):
            node, code_hash = node_at(unit, stream.uhwi()), stream.uhwi()
            count = stream.count() if node.is_function else i64(0)
            if node.prevailing is not None:
                for _type in range(count):
                    reader.read_tree()
                continue
            origin = streamed(node)
            if origin.access_types:  # it would be folded into itself
                raise MalformedError(f"'{node.name}' is listed twice")
            lookalikes = self._by_hash.get(code_hash)
            if lookalikes is None:
                self._by_hash.add(code_hash, [node])
            else:
                lookalikes.append(node)
            origin.code_hash, origin.access_types = code_hash, len(self._access_types)
            self._access_types = append(self._access_types, count)
            for _type in range(count):
                self._access_types = append(self._access_types, reader.read_tree())

    def _by_outline(self, table: SymbolTable) -> list[list[Node]]:
        # A variable that is only pointed at keeps its own address, and so keeps its users apart too.
        is_read = vec[u8]([0] * len(table.every_node))
        for node in table.nodes:
            for reference in node.references:
                if reference.use == LOAD:
                    is_read[survivor_of(reference.referred).uid] = 1
        found: list[list[Node]] = []
        for lookalikes in self._by_hash.values:
            if len(lookalikes) > 1:
                by_outline: dict[bytes, list[Node]] = {}
                for node in lookalikes:
                    if (
                        node.has_body()
                        and not node.external
                        and (node.is_function or node.constant_pool or is_read[node.uid])
                    ):
                        by_outline.setdefault(self._outline(node), []).append(node)
                found += [nodes for nodes in by_outline.values() if len(nodes) > 1]
        return found

    def _outline(self, node: Node) -> bytes:
        trees, types, origin = self._trees, self._types, streamed(node)
        decl, out = origin.decl, OutputStream()
        out.uhwi(types.value(node.signature))
        if not node.is_function:
            out.uhwi(trees.get(decl, ALIGN))
            out.hwi(node.byte_size)
            return out.getvalue()
        out.uhwi(types.declared(trees.reference(node.signature, shapes.TREE_TYPE)))
        out.uhwi(trees.get(decl, BASE) & _EFFECTS)
        out.uhwi(trees.get(decl, OWN_FLAGS) & self._own_flags)
        out.uhwi(trees.get(decl, LINKAGE) & _STRUCTOR)
        out.uhwi(node.personality)
        for place in (shapes.DECL_ATTRIBUTES, shapes.FUNCTION_TARGET, shapes.FUNCTION_OPTIMIZATION):
            out.uhwi(trees.reference(decl, place))
        for edge in node.callees:
            callee = survivor_of(edge.callee).alias_target()
            out.uhwi(streamed(callee).code_hash or callee.uid)
        first = origin.access_types + 1
        for at in range(first, first + self._access_types[origin.access_types]):
            out.uhwi(types.access(self._access_types[at]) if types.knows(self._access_types[at]) else i64(0))
        return out.getvalue()

    def _spell(self, node: Node) -> tuple[bytes, Found] | None:
        """None for what we do not compare. The trees of the body are dropped again."""
        trees = self._trees
        first_own = trees.count
        try:
            with Reading(streamed(node).unit, node.name) as reading:
                speller, moved_words = self._spell_section(node, reading, first_own)
            return speller.out.getvalue(), (node.uid, speller.symbols, speller.takes_address, moved_words)
        except IncomparableError:
            return None
        finally:
            trees.drop_from(first_own)

    def _spell_section(self, node: Node, reading: Reading, first_own: i64) -> tuple[Speller, i64]:
        trees, origin = self._trees, streamed(node)
        if not origin.has_body():
            if node.is_function or trees.is_error_mark(trees.initial(origin.decl)):
                raise IncomparableError
            return self._spell_data(trees.initial(origin.decl), first_own, 0), CANNOT_FORWARD
        reader, cfg = open_body(reading, self._merger, self._sections, origin)
        reader.shares_trees = False
        size = reader.stream.remaining()
        if not node.is_function:
            return self._spell_data(read_initializer(reader), first_own, size), CANNOT_FORWARD
        body = self._functions.read(reader, cfg)
        speller = self._speller(first_own, size)
        speller.strict_aliasing = node.semantics & function_options.STRICT_ALIASING != 0
        spell_function(speller, trees, self._types, node, body)
        in_registers = has_register_parameters(trees, body)
        return speller, self._moved_words(node, len(body.parameters)) if in_registers else i64(CANNOT_FORWARD)

    def _spell_data(self, initial: i64, first_own: i64, size: i64) -> Speller:
        speller = self._speller(first_own, size)
        speller.operand(initial)
        return speller

    def _speller(self, first_own: i64, size: i64) -> Speller:
        return Speller(self._scalars, self._types, self._classes, first_own, _LEAST_STEPS + size * _STEPS_PER_BYTE)

    def _moved_words(self, node: Node, parameters: i64) -> i64:
        """Only a function with a prototype of plain types and without `...`, which returns once, is forwarded."""
        trees, scalars = self._trees, self._scalars
        listed = trees.parameter_types(node.signature)
        if len(listed) != parameters + 1 or trees.code_name(listed.pop()) != "void_type":
            return CANNOT_FORWARD
        result = trees.reference(node.signature, shapes.TREE_TYPE)
        if trees.code_name(result) != "void_type":
            listed.append(result)
        if node.volatile or trees.get(node.decl_uid, OWN_FLAGS) & self._returns_twice:
            return CANNOT_FORWARD
        return len(listed) if all(scalars.type_of(tree) is not OPAQUE_TYPE for tree in listed) else CANNOT_FORWARD
