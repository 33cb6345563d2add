"""Finds the symbols that may be alike from `.icf`, and reads their bodies to make sure.

The section has a hash for each function and variable, and the types through which a function accesses memory.
"""

from typing import Final, final

from librt.vecs import append, vec
from mypy_extensions import i64

from ldplugin.gcc import shapes
from ldplugin.gcc.bodies.function_reader import FunctionReader
from ldplugin.gcc.bodies.sections import open_body, read_initializer
from ldplugin.gcc.class_hierarchy import ClassReader
from ldplugin.gcc.icf.functions import has_register_parameters, spell_function
from ldplugin.gcc.icf.spelling import IncomparableError, Speller
from ldplugin.gcc.icf.type_keys import TypeKeys
from ldplugin.gcc.node_format import streamed
from ldplugin.gcc.node_reader import node_at
from ldplugin.gcc.scalars import Scalars
from ldplugin.gcc.stream import OutputStream
from ldplugin.gcc.tree_merge import TreeMerger
from ldplugin.gcc.tree_reader import TreeReader
from ldplugin.gcc.trees import ALIGN, BASE, LINKAGE, OWN_FLAGS
from ldplugin.gcc.unit import Reading, SectionReader, Unit
from resolution.callgraph import Node
from resolution.ipa.icf.contents import CANNOT_FORWARD, Comparer, Contents
from resolution.ipa.inline import function_options
from resolution.ipa.inline.values import OPAQUE_TYPE

_EFFECTS: Final = shapes.TREE_READONLY | shapes.TREE_THIS_VOLATILE | shapes.DECL_NOTHROW
_STRUCTOR: Final = shapes.DECL_CXX_CONSTRUCTOR | shapes.DECL_CXX_DESTRUCTOR
_OWN_FLAGS: Final = """
    novops returns_twice malloc decl_type operator_delete static_chain no_inline_warning no_instrument no_limit_stack
    pure looping_const_or_pure replaceable_operator
"""
_STEPS_PER_BYTE: Final = 8
_LEAST_STEPS: Final = 4096


@final
class BodyComparer(Comparer):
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
        self._by_hash: Final[dict[int, list[Node]]] = {}
        self._access_types: vec[i64] = vec[i64]()  # for each function, how many there are and then the types

    def read(self, unit: Unit, reader: TreeReader) -> None:
        stream = reader.stream
        for _symbol in range(stream.count()):
            node, code_hash = node_at(unit, stream.uhwi()), stream.uhwi()
            count = stream.count() if node.is_function else i64(0)
            if node.prevailing is not None:
                for _type in range(count):
                    reader.read_tree()
                continue
            self._by_hash.setdefault(code_hash, []).append(node)
            streamed(node).access_types = len(self._access_types)
            self._access_types = append(self._access_types, count)
            for _type in range(count):
                self._access_types = append(self._access_types, reader.read_tree())

    def lookalikes(self) -> list[list[Node]]:
        return [nodes for nodes in self._by_hash.values() if len(nodes) > 1]

    def outline(self, node: Node) -> bytes:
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
        first = origin.access_types + 1
        for at in range(first, first + self._access_types[origin.access_types]):
            out.uhwi(types.access(self._access_types[at]) if types.knows(self._access_types[at]) else i64(0))
        return out.getvalue()

    def contents(self, nodes: list[Node]) -> list[Contents | None]:
        by_unit: dict[Unit, list[Node]] = {}
        for node in nodes:
            by_unit.setdefault(streamed(node).unit, []).append(node)
        found: dict[Node, Contents | None] = {}
        for unit, own in by_unit.items():
            unit.read_ahead([unit.bodies[streamed(node).order] for node in own if streamed(node).has_body()])
            found.update({node: self._contents(node) for node in own})
        return [found[node] for node in nodes]

    def _contents(self, node: Node) -> Contents | None:
        trees, origin = self._trees, streamed(node)
        first_own = trees.count
        try:
            with Reading(origin.unit, node.name) as reading:
                if not origin.has_body():
                    return None if node.is_function else self._data(trees.initial(origin.decl), first_own, 0)
                reader, cfg = open_body(reading, self._merger, self._sections, origin)
                reader.shares_trees = False
                size = reader.stream.remaining()
                if not node.is_function:
                    return self._data(read_initializer(reader), first_own, size)
                body = self._functions.read(reader, cfg)
                speller = self._speller(first_own, size)
                speller.strict_aliasing = node.semantics & function_options.STRICT_ALIASING != 0
                spell_function(speller, trees, self._types, node, body)
                if has_register_parameters(trees, body):
                    speller.contents.moved_words = self._moved_words(node, len(body.parameters))
                return speller.finish()
        except IncomparableError:
            return None
        finally:
            if trees.count > first_own:
                trees.drop_from(first_own)

    def _speller(self, first_own: i64, size: i64) -> Speller:
        return Speller(self._scalars, self._types, self._classes, first_own, _LEAST_STEPS + size * _STEPS_PER_BYTE)

    def _data(self, initial: i64, first_own: i64, size: i64) -> Contents | None:
        if self._trees.is_error_mark(initial):
            return None
        speller = self._speller(first_own, size)
        speller.operand(initial)
        return speller.finish()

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
