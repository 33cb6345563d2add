"""The records of `.symbol_nodes` and `.refs`, as far as their reader and their writer must agree."""

from typing import Final, final

from mypy_extensions import i64

from ldplugin.gcc.release import Release
from ldplugin.gcc.stream import Run
from ldplugin.gcc.unit import Unit
from resolution.callgraph import Node, Origin

TAG_END: Final = 0
TAG_UNAVAILABLE_FUNCTION: Final = 1
TAG_ANALYZED_FUNCTION: Final = 2
TAG_CALL: Final = 3
TAG_INDIRECT_CALL: Final = 4
TAG_VARIABLE: Final = 5

NO_NODE: Final = -1
INLINE_FAILED_BITS: Final = 5
INLINE_OK: Final = 0  # as the reason why a call was not inlined: it was
UNSCALED: Final = 10_000  # REG_BR_PROB_BASE, as the factor for a body's profile counts
THUNK_INFO_NUMBERS: Final = 4
REFERENCE_USE_MASK: Final = 7
REFERENCE_SPECULATIVE: Final = 8


@final
class NodeBits:
    """Where the flags are in the word of a function or of a variable. A flag that it lacks has the mask 0."""

    def __init__(self, run: Run) -> None:
        self.local: Final[i64] = run.mask("local")
        self.externally_visible: Final[i64] = run.mask("externally_visible")
        self.no_reorder: Final[i64] = run.mask("no_reorder")
        self.definition: Final[i64] = run.mask("definition")
        self.analyzed: Final[i64] = run.mask("analyzed")
        self.force_output: Final[i64] = run.mask("force_output")
        self.forced_by_abi: Final[i64] = run.mask("forced_by_abi")
        self.ref_by_asm: Final[i64] = run.mask("ref_by_asm")
        self.must_remain_in_tu_name: Final[i64] = run.mask("must_remain_in_tu_name")
        self.must_remain_in_tu_body: Final[i64] = run.mask("must_remain_in_tu_body")
        self.unique_name: Final[i64] = run.mask("unique_name")
        self.body_removed: Final[i64] = run.mask("body_removed")
        self.semantic_interposition: Final[i64] = run.mask("semantic_interposition")
        self.implicit_section: Final[i64] = run.mask("implicit_section")
        self.address_taken: Final[i64] = run.mask("address_taken")
        self.used_from_other_partition: Final[i64] = run.mask("used_from_other_partition")
        self.in_other_partition: Final[i64] = run.mask("in_other_partition")
        self.lowered: Final[i64] = run.mask("lowered")
        self.alias: Final[i64] = run.mask("alias")
        self.transparent_alias: Final[i64] = run.mask("transparent_alias")
        self.weakref: Final[i64] = run.mask("weakref")
        self.symver: Final[i64] = run.mask("symver")
        self.frequency: Final[i64] = run.mask("frequency")
        self.only_called_at_startup: Final[i64] = run.mask("only_called_at_startup")
        self.only_called_at_exit: Final[i64] = run.mask("only_called_at_exit")
        self.calls_comdat_local: Final[i64] = run.mask("calls_comdat_local")
        self.icf_merged: Final[i64] = run.mask("icf_merged")
        self.split_part: Final[i64] = run.mask("split_part")
        self.redefined_extern_inline: Final[i64] = run.mask("redefined_extern_inline")
        self.thunk: Final[i64] = run.mask("thunk")
        self.declare_variant_alt: Final[i64] = run.mask("declare_variant_alt")
        self.has_thunk_info: Final[i64] = run.mask("has_thunk_info")
        self.resolution: Final[i64] = run.mask("resolution")
        self.writeonly: Final[i64] = run.mask("writeonly")
        self.tls_model: Final[i64] = run.mask("tls_model")


@final
class EdgeBits:
    def __init__(self, release: Release) -> None:
        run = release.edge_flags
        self.speculative_id: Final[i64] = run.mask("speculative_id")
        self.indirect_inlining_edge: Final[i64] = run.mask("indirect_inlining_edge")
        self.speculative: Final[i64] = run.mask("speculative")
        self.callback: Final[i64] = run.mask("callback") | run.mask("has_callback")
        self.in_polymorphic_cdtor: Final[i64] = run.mask("in_polymorphic_cdtor")
        self.speculative_targets: Final[i64] = release.indirect_edge_flags.mask("speculative_targets")


@final
class StreamedNode(Origin):
    """Where a node came from, and the fields that only pass through."""

    def __init__(self, unit: Unit, decl: i64, order: i64, slot: i64) -> None:
        self.unit: Final = unit
        self.decl: Final[i64] = decl
        self.order: Final[i64] = order  # within the unit, as in the name of its body's section
        self.slot: Final[i64] = slot  # of the decl, by which the linker's resolution names it
        self.flags: i64 = 0
        self.count_scale: i64 = UNSCALED
        self.first_run: i64 = 0
        self.profile_id: i64 = 0
        self.thunk_info = b""
        self.calls: i64 = 0  # as streamed, direct and indirect; also for a body that lost
        self.indirect_calls: i64 = 0
        self.code_hash: i64 = 0  # from `.icf`
        self.access_types: i64 = 0  # where the comparer of bodies keeps them

    def has_body(self) -> bool:
        return self.unit.bodies.get(self.order) != 0 and self.unit.body_states.get(self.decl) != 0


def streamed(node: Node) -> StreamedNode:
    origin = node.origin
    assert isinstance(origin, StreamedNode)
    return origin
