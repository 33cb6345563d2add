"""Reads the units' symbol nodes, and later their calls and references, into one symbol table.

The two steps are apart because most C++ bodies are comdat copies that lose. Once the winners are known, the calls of
the losers need only be stepped over.
"""

from collections.abc import Iterator
from typing import Final, final

from mypy_extensions import i64

from ldplugin.gcc import node_format, shapes
from ldplugin.gcc.function_options import OptionReader
from ldplugin.gcc.node_format import NO_NODE, EdgeBits, NodeBits, StreamedNode, streamed
from ldplugin.gcc.stream import InputStream, MalformedError, UnsupportedError, field_of
from ldplugin.gcc.tree_reader import BUILTIN_CLASS_MASK
from ldplugin.gcc.trees import BASE, FLAGS, FUNCTION_CODE, LINKAGE, OWN_FLAGS, Trees
from ldplugin.gcc.unit import Unit
from ldplugin.inputs.files import decode_name
from resolution.callgraph import (
    ALIAS,
    INITIALIZER_IN_BODY,
    INITIALIZER_IN_DECL,
    NO_ATTRIBUTES,
    UNKNOWN_COUNT,
    Edge,
    Node,
    Reference,
    SymbolTable,
)
from resolution.fetching import CALLS, Lookahead
from resolution.int_maps import IntMap
from resolution.ipa.inline import verdicts
from resolution.symbols import Resolution

_MAX_ORDER: Final = 1 << 31
_DECL_FINAL: Final[i64] = shapes.FUNCTION_LINKAGE.mask("final")
_RESOLUTIONS: Final = list(Resolution)


@final
class NodeReader:
    def __init__(self, trees: Trees, table: SymbolTable) -> None:
        release = trees.release
        self.trees: Final = trees
        self.table: Final = table
        self._release: Final = release
        self._function_bits: Final = NodeBits(release.function_node)
        self._variable_bits: Final = NodeBits(release.variable_node)
        self._static_constructor: Final[i64] = release.function_flags.mask("static_constructor")
        self._static_destructor: Final[i64] = release.function_flags.mask("static_destructor")
        self._uninlinable: Final[i64] = release.function_flags.mask("uninlinable")
        self._declared_inline: Final[i64] = release.function_flags.mask("declared_inline")
        self._uninitialized_count: Final[i64] = release.uninitialized_count
        self._disregard_limits: Final[i64] = release.function_flags.mask("disregard_inline_limits")
        self._pure: Final[i64] = release.function_flags.mask("pure")
        self._edge_bits: Final = EdgeBits(release)
        self._qualities: Final = release.count_qualities
        by_name = {verdict.name: number for number, verdict in verdicts.VERDICTS.items()}
        by_name["NON_CALL_EXCEPTIONS"] = verdicts.OPTIMIZATION_MISMATCH
        self._verdicts: Final = [by_name.get(name, verdicts.NOT_CONSIDERED) for name in release.inline_failed]
        self.options: Final = OptionReader(trees)
        self.personalities: Final[dict[int, int]] = {}  # a decl for each `Node.personality`
        self._names: Final[IntMap[str]] = IntMap()  # by identifier
        self._attributes: Final[IntMap[dict[str, str]]] = IntMap()
        # Links between the nodes of the unit being read, which may point ahead.
        self._next_in_group: dict[int, int] = {}
        self._inlined_to: dict[int, int] = {}

    def read_nodes(self, unit: Unit, stream: InputStream) -> None:
        """Leaves the stream at the first call."""
        unit.order_base = self.table.next_order
        self._next_in_group = {}
        self._inlined_to = {}
        while True:
            start = stream.pos
            tag = stream.uhwi()
            if tag == node_format.TAG_VARIABLE:
                unit.encoder.append(self._read_variable(unit, stream))
            elif tag == node_format.TAG_ANALYZED_FUNCTION or tag == node_format.TAG_UNAVAILABLE_FUNCTION:
                unit.encoder.append(self._read_function(unit, stream, tag == node_format.TAG_ANALYZED_FUNCTION))
            else:
                stream.pos = start
                break
        for index, outer in self._inlined_to.items():
            unit.encoder[index].inlined_to = function_at(unit, outer)
        self._link_comdat_groups(unit)

    def _link_comdat_groups(self, unit: Unit) -> None:
        """The members of a group form a ring."""
        for first in self._next_in_group:
            group: list[Node] = []
            node = unit.encoder[first]
            index = first
            while node.same_comdat_group is None:
                node.same_comdat_group = group
                group.append(node)
                index = self._next_in_group.get(index, NO_NODE)
                node = node_at(unit, index)
            if group and (index != first or len(group) == 1):
                raise MalformedError("a comdat group is not a ring")

    def _read_function(self, unit: Unit, stream: InputStream, analyzed: bool) -> Node:
        order = stream.hwi()
        clone_of = stream.hwi()
        node = self._new_node(unit, order, stream.uhwi(), True)
        origin = streamed(node)
        node.analyzed = analyzed
        if clone_of != NO_NODE:
            node.clone_of = function_at(unit, clone_of)
        node.count = self._read_count(stream)
        node.count_quality = self._qualities[stream.uhwi()]
        origin.count_scale = stream.hwi()
        stream.skip_numbers(stream.bounded(stream.hwi()))  # the passes that have yet to transform it
        outer = stream.hwi() if analyzed else i64(NO_NODE)
        if outer != NO_NODE:
            self._inlined_to[len(unit.encoder)] = outer
        self._read_comdat_group(node, unit, stream)
        origin.first_run = stream.uhwi()

        bits = self._function_bits
        flags = origin.flags = stream.uhwi()
        if flags & bits.declare_variant_alt:
            raise UnsupportedError(f"'{node.name}' is an OpenMP 'declare variant' dispatcher, which is not supported")
        _set_flags(node, flags, bits)
        node.frequency = field_of(flags, bits.frequency)
        node.only_called_at_startup = flags & bits.only_called_at_startup != 0
        node.only_called_at_exit = flags & bits.only_called_at_exit != 0
        node.split_part = flags & bits.split_part != 0
        node.redefined_extern_inline = flags & bits.redefined_extern_inline != 0
        node.section = _read_text(stream)
        origin.profile_id = stream.hwi()
        stream.hwi()  # the unit that it first came from
        if node.static_constructor:
            node.init_priority = stream.hwi()
        if node.static_destructor:
            node.fini_priority = stream.hwi()
        if flags & bits.has_thunk_info:
            start = stream.pos
            stream.skip_numbers(node_format.THUNK_INFO_NUMBERS)
            origin.thunk_info = stream.data[start : stream.pos]
        if unit.is_ltrans:
            node.resolution = _resolution(field_of(flags, bits.resolution))
        _apply_resolution(node, unit)
        return node

    def _read_variable(self, unit: Unit, stream: InputStream) -> Node:
        order = stream.hwi()
        node = self._new_node(unit, order, stream.uhwi(), False)
        bits = self._variable_bits
        flags = streamed(node).flags = stream.uhwi()
        _set_flags(node, flags, bits)
        node.analyzed = flags & bits.analyzed != 0
        node.writeonly = flags & bits.writeonly != 0
        node.tls_model = field_of(flags, bits.tls_model)
        self._read_comdat_group(node, unit, stream)
        node.section = _read_text(stream)
        resolution = _resolution(stream.uhwi())
        if unit.is_ltrans:
            node.resolution = resolution
        _apply_resolution(node, unit)
        return node

    def _read_comdat_group(self, node: Node, unit: Unit, stream: InputStream) -> None:
        group = stream.cstring()
        if group:
            is_own = len(group) == len(node.name) and group == self.trees.assembler_name(node.decl_uid)
            node.comdat_group = node.name if is_own else decode_name(group)
            following = stream.hwi()
            if following != NO_NODE:
                self._next_in_group[len(unit.encoder)] = following

    def _read_count(self, stream: InputStream) -> i64:
        count = stream.hwi()
        return count if 0 <= count < self._uninitialized_count else i64(UNKNOWN_COUNT)

    def _new_node(self, unit: Unit, order: i64, decl_index: i64, is_function: bool) -> Node:
        """A node with the facts of its decl."""
        trees = self.trees
        if not 0 <= decl_index < len(unit.global_state) or not 0 <= order < _MAX_ORDER:
            raise MalformedError("a symbol's decl index or order is out of range")
        decl = i64(unit.global_state[decl_index])
        if trees.kind(decl) != (shapes.FUNCTION_DECL if is_function else shapes.VAR_DECL):
            raise MalformedError("a symbol has the wrong kind of decl")
        node = self.table.add(Node(self.name_of(decl), is_function, unit.index), unit.order_base + order)
        node.origin = StreamedNode(unit, decl, order, unit.global_slot(decl_index))
        node.decl_uid = decl
        node.signature = trees.reference(decl, shapes.TREE_TYPE)
        node.attributes = self.attributes_of(decl)

        base = trees.get(decl, BASE)
        node.public = base & shapes.TREE_PUBLIC != 0
        node.readonly = base & shapes.TREE_READONLY != 0
        node.addressable = base & shapes.TREE_ADDRESSABLE != 0
        node.volatile = base & shapes.TREE_THIS_VOLATILE != 0
        flags = trees.get(decl, FLAGS)
        node.external = flags & shapes.DECL_EXTERNAL != 0
        node.virtual = flags & shapes.DECL_VIRTUAL != 0
        node.abstract = flags & shapes.DECL_ABSTRACT != 0
        node.preserve = flags & shapes.DECL_PRESERVE != 0
        linkage = trees.get(decl, LINKAGE)
        node.weak = linkage & shapes.DECL_WEAK != 0
        node.common = linkage & shapes.DECL_COMMON != 0
        node.comdat = linkage & shapes.DECL_COMDAT != 0
        node.visibility = field_of(linkage, shapes.DECL_VISIBILITY)
        node.visibility_specified = linkage & shapes.DECL_VISIBILITY_SPECIFIED != 0
        if is_function:
            node.cxx_structor = linkage & (shapes.DECL_CXX_CONSTRUCTOR | shapes.DECL_CXX_DESTRUCTOR) != 0
            node.cxx_destructor = linkage & shapes.DECL_CXX_DESTRUCTOR != 0
            node.final = linkage & _DECL_FINAL != 0
            node.artificial = flags & shapes.DECL_ARTIFICIAL != 0
            self._describe_function(node, decl, unit)
        else:
            node.hard_register = linkage & shapes.DECL_HARD_REGISTER != 0
            node.constant_pool = linkage & shapes.DECL_IN_CONSTANT_POOL != 0
            self._describe_variable(node, decl)
        return node

    def _describe_function(self, node: Node, decl: i64, unit: Unit) -> None:
        trees = self.trees
        flags = trees.get(decl, OWN_FLAGS)
        if flags & BUILTIN_CLASS_MASK:
            node.builtin = trees.get(decl, FUNCTION_CODE) << 2 | flags & BUILTIN_CLASS_MASK
        node.static_constructor = flags & self._static_constructor != 0
        node.static_destructor = flags & self._static_destructor != 0
        node.uninlinable = flags & self._uninlinable != 0
        node.declared_inline = flags & self._declared_inline != 0
        node.disregard_limits = flags & self._disregard_limits != 0
        node.pure = flags & self._pure != 0
        options = trees.reference(decl, shapes.FUNCTION_OPTIMIZATION)
        if options:
            node.options = self.options.options(options, unit)
            node.semantics, node.optimize = node.options.semantics, node.options.level != 0
            node.target_options = self.options.target(trees.reference(decl, shapes.FUNCTION_TARGET), unit)
            node.flatten = "flatten" in node.attributes
        personality = trees.reference(decl, shapes.FUNCTION_PERSONALITY)
        if personality:
            node.personality = trees.identifier(trees.assembler_name(personality))
            self.personalities[node.personality] = personality

    def _describe_variable(self, node: Node, decl: i64) -> None:
        trees = self.trees
        initial = trees.initial(decl)
        if initial:
            node.initializer = INITIALIZER_IN_BODY if trees.is_error_mark(initial) else INITIALIZER_IN_DECL
        size = trees.reference(decl, shapes.DECL_SIZE_UNIT)
        if trees.kind(size) == shapes.INTEGER:
            node.byte_size = trees.small_integer(size)

    def name_of(self, decl: i64) -> str:
        identifier = self.trees.assembler_identifier(decl)
        name = self._names.get(identifier)
        if name is not None:
            return name
        # A leading `*` makes no difference on ELF. The name of a `symver` alias ends in a NUL.
        name = decode_name(self.trees.text(identifier)).removeprefix("*").removesuffix("\0")
        return self._names.add(identifier, name)

    def attributes_of(self, decl: i64) -> dict[str, str]:
        first = self.trees.reference(decl, shapes.DECL_ATTRIBUTES)
        attributes = self._attributes.get(first) if first else NO_ATTRIBUTES
        return self._attributes.add(first, self.trees.attributes(decl)) if attributes is None else attributes

    def read_calls(self, unit: Unit, stream: InputStream) -> None:
        release, bits, table = self._release, self._edge_bits, self.table
        while True:
            tag = stream.uhwi()
            if tag == node_format.TAG_END:
                return
            if tag != node_format.TAG_CALL and tag != node_format.TAG_INDIRECT_CALL:
                raise MalformedError(f"{tag} is not the tag of a call")
            is_direct = tag == node_format.TAG_CALL
            caller = function_at(unit, stream.hwi())
            callee = function_at(unit, stream.hwi()) if is_direct else caller
            count = self._read_count(stream)
            quality = stream.uhwi()
            stream.open_bitpack()
            inline_failed = stream.bits(node_format.INLINE_FAILED_BITS)
            statement = stream.vl()
            flags = stream.run(release.edge_flags)
            indirect_flags = i64(0) if is_direct else stream.run(release.indirect_edge_flags)
            origin = streamed(caller)
            origin.calls += 1
            origin.indirect_calls += 0 if is_direct else 1
            if caller.prevailing is None:
                edge = Edge(caller, callee)
                edge.count = count
                edge.count_quality = self._qualities[quality]
                edge.uid = table.next_edge_uid
                table.next_edge_uid += 1
                edge.is_direct = is_direct
                edge.inline_failed = self._verdicts[inline_failed]
                edge.inlined = inline_failed == node_format.INLINE_OK and callee.inlined_to is not None
                edge.statement = statement
                edge.speculative = flags & bits.speculative != 0
                edge.speculative_id = flags & bits.speculative_id
                edge.in_polymorphic_cdtor = flags & bits.in_polymorphic_cdtor != 0
                edge.is_callback = flags & bits.callback != 0
                edge.flags = flags
                edge.indirect_flags = indirect_flags
                if is_direct:
                    caller.add_callee(edge)
                else:
                    caller.add_indirect_call(edge)


def read_references(unit: Unit, stream: InputStream) -> None:
    while True:
        count = stream.count()
        if not count:
            return
        node = node_at(unit, stream.uhwi())
        for _reference in range(count):
            flags = stream.uhwi()
            use = flags & node_format.REFERENCE_USE_MASK
            target = node_at(unit, stream.hwi())
            if use > ALIAS or (use == ALIAS) != node.alias or (node.alias and target.is_function != node.is_function):
                raise MalformedError(f"'{node.name}' has a reference of the wrong kind")
            statement = stream.hwi() if node.is_function else i64(0)
            speculative_id = stream.uhwi() if node.is_function else i64(0)
            if node.prevailing is None:
                reference = Reference(node, target, use)
                reference.statement = statement
                reference.speculative = flags & node_format.REFERENCE_SPECULATIVE != 0
                reference.speculative_id = speculative_id
                node.add_reference(reference)


def _set_flags(node: Node, flags: i64, bits: NodeBits) -> None:
    node.definition = flags & bits.definition != 0
    node.body_removed = flags & bits.body_removed != 0
    node.externally_visible = flags & bits.externally_visible != 0
    node.force_output = flags & bits.force_output != 0
    node.forced_by_abi = flags & bits.forced_by_abi != 0
    node.no_reorder = flags & bits.no_reorder != 0
    node.unique_name = flags & bits.unique_name != 0
    node.semantic_interposition = flags & bits.semantic_interposition != 0
    node.ref_by_asm = flags & bits.ref_by_asm != 0
    node.must_remain_in_tu_name = flags & bits.must_remain_in_tu_name != 0
    node.must_remain_in_tu_body = flags & bits.must_remain_in_tu_body != 0
    node.alias = flags & bits.alias != 0
    node.transparent_alias = flags & bits.transparent_alias != 0
    node.weakref = flags & bits.weakref != 0
    node.symver = flags & bits.symver != 0
    node.thunk = flags & bits.thunk != 0
    node.local = flags & bits.local != 0
    node.address_taken = flags & bits.address_taken != 0


def _apply_resolution(node: Node, unit: Unit) -> None:
    """GCC heeds the linker only about definitions, and not about builtins."""
    if not node.externally_visible or node.builtin or node.hard_register or not node.is_real_symbol():
        return
    resolution = unit.resolutions.get(streamed(node).slot)
    if resolution is Resolution.PREVAILING_DEF_IRONLY and node.symver:
        node.resolution = Resolution.PREVAILING_DEF_IRONLY_EXP  # linkers do not see that a version is exported
    elif resolution is not None:
        node.resolution = resolution


def _resolution(number: i64) -> Resolution:
    if not 0 <= number < len(_RESOLUTIONS):
        raise MalformedError(f"{number} is not a resolution")
    return _RESOLUTIONS[number]


def _read_text(stream: InputStream) -> str:
    text = stream.cstring()
    return decode_name(text) if text else ""


def node_at(unit: Unit, index: i64) -> Node:
    if not 0 <= index < len(unit.encoder):
        raise MalformedError(f"there is no symbol {index}")
    return unit.encoder[index]


def summarized_functions(unit: Unit, stream: InputStream) -> Iterator[Node]:
    """Of a summary, which has a record for each. The caller reads the rest of it."""
    ahead = Lookahead(unit.encoder, CALLS)  # the records are in the encoder's order
    for _function in range(stream.count()):
        index = stream.uhwi()
        ahead.reach(index)
        yield function_at(unit, index)


def function_at(unit: Unit, index: i64) -> Node:
    node = node_at(unit, index)
    if not node.is_function:
        raise MalformedError(f"'{node.name}' is not a function")
    return node
