"""Writes `.symbol_nodes` and `.refs` of an LTRANS file.

Calls and references are read as `items[at].field`, and never held in a variable. That would change their reference
counts, and this runs after a fork: each process would copy every page that has one.
"""

from typing import Final, final

from librt.vecs import vec
from mypy_extensions import i32, i64, u8

from ldplugin.gcc import node_format
from ldplugin.gcc.node_format import NO_NODE, UNSCALED, EdgeBits, NodeBits, StreamedNode
from ldplugin.gcc.program import Program
from ldplugin.gcc.stream import OutputStream, with_field, with_flag
from ldplugin.inputs.files import encode_name
from resolution.callgraph import Edge, Node, Reference
from resolution.ipa.calls import guesses_of
from resolution.ipa.counts import GUESSED_LOCAL
from resolution.ipa.inline.legality import calls_comdat_local
from resolution.ipa.inline.verdicts import VERDICTS
from resolution.partition.boundary import Partition
from resolution.partition.members import PARTITIONED, partitioning_class
from resolution.partition.plan import Plan
from resolution.symbols import Resolution

# A node's part in the file being written.
_DECLARED: Final = 0
_FOLDED: Final = 1  # a variable that is defined elsewhere, but shows its initializer
_MEMBER: Final = 2


@final
class NodeWriter:
    def __init__(self, program: Program, plan: Plan) -> None:
        release = program.release
        self._release: Final = release
        self._profile: Final = program.profile
        self._function_bits: Final = NodeBits(release.function_node)
        self._variable_bits: Final = NodeBits(release.variable_node)
        self._uninitialized_count: Final[i64] = release.uninitialized_count
        self._edge_bits: Final = EdgeBits(release)
        reasons = {name: number for number, name in enumerate(release.inline_failed)}
        self._reasons: Final = [reasons.get(VERDICTS[each].name, reasons["UNSPECIFIED"]) for each in sorted(VERDICTS)]
        qualities = {ours: streamed for streamed, ours in enumerate(release.count_qualities)}
        self._qualities: Final = [qualities[ours] for ours in sorted(qualities)]

        count = len(program.table.every_node)
        self._indices: Final = vec[i32]([NO_NODE] * count)
        self._roles: Final = vec[u8]([_DECLARED] * count)
        self._in_a_boundary: Final = vec[u8]([0] * count)
        for partition in plan.partitions:
            for node in partition.boundary:
                self._in_a_boundary[node.uid] = 1
        self._promoted: Final = vec[u8]([0] * count)
        for node in plan.promotion.promoted:
            self._promoted[node.uid] = 1
        self.encoder: list[Node] = []

    def start_file(self, partition: Partition) -> None:
        """Numbers the nodes. A node's index is also that of its decl in the global decl state."""
        for node in self.encoder:
            self._indices[node.uid] = NO_NODE
            self._roles[node.uid] = _DECLARED
        originals = [node for node in partition.members if node.clone_of is None]
        clones = [node for node in partition.members if node.clone_of is not None]  # each must follow its original
        self.encoder = originals + partition.boundary + clones
        for index, node in enumerate(self.encoder):
            self._indices[node.uid] = i32(index)
        for node in partition.folded:
            self._roles[node.uid] = _FOLDED
        for node in partition.members:
            self._roles[node.uid] = _MEMBER

    def symbol_nodes(self) -> bytes:
        out = OutputStream()
        out.uhwi(self._profile.runs)
        if self._profile.runs:
            for number in (*self._profile.extras, self._profile.hot_threshold):
                out.hwi(number)
        for node in self.encoder:
            if node.is_function:
                self._write_function(out, node)
            else:
                self._write_variable(out, node)
        for node in self.encoder:
            if self._is_member(node) or (node.thunk and node.inlined_to is None):
                for at in range(i64(len(node.callees))):
                    self._write_call(out, node.callees, at, True)
                for at in range(i64(len(node.indirect_calls))):
                    self._write_call(out, node.indirect_calls, at, False)
        out.uhwi(node_format.TAG_END)
        return out.getvalue()

    def references(self) -> bytes:
        out = OutputStream()
        for node in self.encoder:
            if node.references and (node.alias or self._is_member(node)):
                out.hwi(len(node.references))
                out.uhwi(self._index(node))
                for at in range(i64(len(node.references))):
                    self._write_reference(out, node.references, at, node.is_function)
        out.uhwi(0)
        return out.getvalue()

    def _index(self, node: Node | None) -> i64:
        return i64(NO_NODE) if node is None else i64(self._indices[node.uid])

    def _is_member(self, node: Node) -> bool:
        return self._roles[node.uid] == _MEMBER

    def _write_function(self, out: OutputStream, node: Node) -> None:
        original = node.original()
        origin = original.origin if isinstance(original.origin, StreamedNode) else None
        is_member = self._is_member(node)
        analyzed = node.analyzed and (is_member or node.alias or (node.thunk and node.inlined_to is None))
        out.uhwi(node_format.TAG_ANALYZED_FUNCTION if analyzed else node_format.TAG_UNAVAILABLE_FUNCTION)
        out.hwi(node.order)
        out.hwi(self._index(node.clone_of))
        out.uhwi(self._index(node))
        self._write_count(out, node.count, node.count_quality)
        out.hwi(i64(UNSCALED) if origin is None else origin.count_scale)
        # The inliner's transformation is what makes the statements follow the edges, whether or not any is inlined.
        transformed = node.has_body() and node.analyzed and node.inlined_to is None
        out.hwi(1 if transformed else 0)
        if transformed:
            out.hwi(self._release.inline_pass)
        if analyzed:
            out.hwi(self._index(node.inlined_to))
        self._write_comdat_group(out, node)
        out.hwi(i64(0) if origin is None else origin.first_run)

        bits = self._function_bits
        thunk_info = origin.thunk_info if origin is not None and node.definition else b""
        flags = self._common_flags(node, bits, bits.lowered if origin is None else origin.flags)
        flags = with_flag(flags, bits.local, node.local)
        flags = with_flag(flags, bits.address_taken, node.address_taken)
        flags = with_field(flags, bits.frequency, node.frequency)
        flags = with_flag(flags, bits.only_called_at_startup, node.only_called_at_startup)
        flags = with_flag(flags, bits.only_called_at_exit, node.only_called_at_exit)
        flags = with_flag(flags, bits.thunk, node.thunk)
        flags |= bits.icf_merged if original.icf_merged else i64(0)
        flags = with_flag(flags, bits.has_thunk_info, len(thunk_info) > 0)
        flags = with_flag(
            flags, bits.calls_comdat_local, node.same_comdat_group is not None and calls_comdat_local(node)
        )
        out.uhwi(with_field(flags, bits.resolution, self._resolution(node)))
        _write_text(out, node.section)
        out.hwi(i64(0) if origin is None else origin.profile_id)
        out.hwi(max(node.unit, 0))
        if original.static_constructor:
            out.hwi(original.init_priority)
        if original.static_destructor:
            out.hwi(original.fini_priority)
        out.write(thunk_info)

    def _write_variable(self, out: OutputStream, node: Node) -> None:
        out.uhwi(node_format.TAG_VARIABLE)
        out.hwi(node.order)
        out.uhwi(self._index(node))
        bits = self._variable_bits
        origin = node.origin
        flags = self._common_flags(node, bits, origin.flags if isinstance(origin, StreamedNode) else i64(0))
        if node.definition and not node.alias and self._roles[node.uid] == _DECLARED:
            flags = flags & ~bits.definition | bits.body_removed
        flags = with_flag(flags, bits.analyzed, node.analyzed and (node.alias or self._is_member(node)))
        flags = with_flag(flags, bits.writeonly, node.writeonly)
        out.uhwi(with_field(flags, bits.tls_model, node.tls_model))
        self._write_comdat_group(out, node)
        _write_text(out, node.section)
        out.uhwi(self._resolution(node))

    def _common_flags(self, node: Node, bits: NodeBits, flags: i64) -> i64:
        flags = with_flag(flags, bits.definition, node.definition)
        flags = with_flag(flags, bits.body_removed, node.body_removed)
        flags = with_flag(flags, bits.externally_visible, node.externally_visible)
        flags = with_flag(flags, bits.force_output, node.force_output)
        flags = with_flag(flags, bits.forced_by_abi, node.forced_by_abi)
        flags = with_flag(flags, bits.no_reorder, node.no_reorder)
        flags = with_flag(flags, bits.unique_name, node.unique_name)
        flags = with_flag(flags, bits.ref_by_asm, node.ref_by_asm)
        flags = with_flag(flags, bits.alias, node.alias)
        flags = with_flag(flags, bits.transparent_alias, node.transparent_alias)
        flags = with_flag(flags, bits.weakref, node.weakref)
        if not node.section:
            flags &= ~bits.implicit_section
        if self._promoted[node.uid]:
            flags &= ~bits.semantic_interposition
        if node.analyzed and partitioning_class(node) == PARTITIONED:
            flags = with_flag(flags, bits.used_from_other_partition, self._in_a_boundary[node.uid] != 0)
            flags = with_flag(flags, bits.in_other_partition, not self._is_member(node))
        return flags

    def _resolution(self, node: Node) -> i64:
        settled = self._promoted[node.uid] != 0 and not node.transparent_alias
        return int(Resolution.PREVAILING_DEF_IRONLY if settled else node.resolution)

    def _write_comdat_group(self, out: OutputStream, node: Node) -> None:
        _write_text(out, node.comdat_group)
        if node.comdat_group:
            ring = [member for member in node.same_comdat_group or [] if self._index(member) != NO_NODE]
            out.hwi(self._index(ring[(ring.index(node) + 1) % len(ring)]) if len(ring) > 1 else NO_NODE)

    def _write_count(self, out: OutputStream, count: i64, quality: i64) -> None:
        out.hwi(count if count >= 0 else self._uninitialized_count)
        out.uhwi(self._qualities[quality] if count >= 0 else GUESSED_LOCAL)

    def _write_call(self, out: OutputStream, calls: list[Edge], at: i64, is_direct: bool) -> None:
        out.uhwi(node_format.TAG_CALL if is_direct else node_format.TAG_INDIRECT_CALL)
        out.hwi(self._index(calls[at].caller))
        if is_direct:
            out.hwi(self._index(calls[at].callee))
        self._write_count(out, calls[at].count, calls[at].count_quality)
        reason = node_format.INLINE_OK if calls[at].inlined else self._reasons[calls[at].inline_failed]
        out.bits(reason, node_format.INLINE_FAILED_BITS)
        out.vl(calls[at].statement)
        bits, speculative = self._edge_bits, calls[at].speculative
        flags = calls[at].flags & ~bits.speculative_id | calls[at].speculative_id
        flags = with_flag(flags, bits.speculative, speculative)
        flags = with_flag(flags, bits.in_polymorphic_cdtor, calls[at].in_polymorphic_cdtor)
        out.run(flags | bits.indirect_inlining_edge if calls[at].made_direct else flags, self._release.edge_flags)
        if not is_direct:
            guesses = len(guesses_of(calls[at])) if speculative else 0
            flags = with_field(calls[at].indirect_flags, bits.speculative_targets, guesses)
            out.run(flags, self._release.indirect_edge_flags)
        out.close_bitpack()

    def _write_reference(self, out: OutputStream, references: list[Reference], at: i64, in_function: bool) -> None:
        out.uhwi(with_flag(references[at].use, node_format.REFERENCE_SPECULATIVE, references[at].speculative))
        out.hwi(self._index(references[at].referred))
        if in_function:
            out.hwi(references[at].statement)
            out.uhwi(references[at].speculative_id)


def _write_text(out: OutputStream, text: str) -> None:
    out.cstring(encode_name(text) if text else b"")
