"""The whole program's symbol table: functions and variables, with the calls and references between them.

The names are GCC's, so that its dumps and its source can be read side by side with ours. A node here holds both what
GCC keeps in a `symtab_node` and the few facts that it takes from the node's decl.
"""

from collections.abc import Callable
from enum import Enum
from typing import TYPE_CHECKING, Final, TypeVar, final

from librt.vecs import vec
from mypy_extensions import i32, i64, u32

from resolution.ipa.icf.candidates import Candidate
from resolution.ipa.inline.function_options import DEFAULT_TARGET, NO_OPTIONS
from resolution.ipa.inline.predicates import TRUE, Predicates
from resolution.ipa.inline.summary import ALWAYS_CHANGING, NO_ARGUMENTS, NO_SUMMARY, UNKNOWN_TARGET
from resolution.symbols import Resolution

if TYPE_CHECKING:
    from resolution.ipa.devirt.targets import Hierarchy

# How a reference uses its target (`ipa_ref_use`).
LOAD: Final = 0
STORE: Final = 1
ADDRESS: Final = 2
ALIAS: Final = 3

# DECL_VISIBILITY. The plugin interface and ELF each number these differently.
VISIBILITY_DEFAULT: Final = 0
VISIBILITY_PROTECTED: Final = 1
VISIBILITY_HIDDEN: Final = 2
VISIBILITY_INTERNAL: Final = 3

# Thread-local storage models, from the most general to the most specific.
TLS_NONE: Final = 0
TLS_EMULATED: Final = 1
TLS_GLOBAL_DYNAMIC: Final = 2
TLS_LOCAL_DYNAMIC: Final = 3
TLS_INITIAL_EXEC: Final = 4
TLS_LOCAL_EXEC: Final = 5

# A variable's initializer.
NO_INITIALIZER: Final = 0  # zero-filled if the variable is defined here, else unknown
INITIALIZER_IN_DECL: Final = 1
INITIALIZER_IN_BODY: Final = 2  # streamed apart, or not available at all

# How often a function runs (`node_frequency`).
UNLIKELY_EXECUTED: Final = 0
EXECUTED_ONCE: Final = 1
NORMAL_FREQUENCY: Final = 2
HOT: Final = 3

NO_UNIT: Final = -1  # of a node that a pass made
UNKNOWN_COUNT: Final = -1
DEFAULT_PRIORITY: Final = 65535
NO_ATTRIBUTES: Final[dict[str, str]] = {}
NO_EDGES: Final["list[Edge]"] = []
NO_REFERENCES: Final["list[Reference]"] = []
_NO_REDIRECTIONS: Final["dict[Node, Node]"] = {}
_Use = TypeVar("_Use")


class Fate(Enum):
    """Why a node is no longer in the table."""

    MERGED = "another symbol of this name prevailed"
    UNREACHABLE = "nothing that is kept uses it"
    INLINED = "only inline copies of it are left"


class Origin:
    """What a reader keeps with a node, for the writer of the same format. The passes only hand it on."""


@final
class Node:
    def __init__(self, name: str, is_function: bool, unit: i64) -> None:
        # What nearly every walk over the graph reads. The compiled build lays fields out in this order, and these
        # then share three cache lines.
        self.uid: i64 = 0  # dense, in order of creation
        self.fate: Fate | None = None
        self.inlined_to: Node | None = None  # of an inline copy: the outermost function
        self.is_function: Final = is_function
        self.definition = False
        self.external = False
        self.alias = False
        self.transparent_alias = False  # another decl for the target's own assembler symbol
        self.thunk = False
        self.local = False
        self.analyzed = False
        self.address_taken = False
        self.externally_visible = False
        self.force_output = False
        self.static_constructor = False
        self.static_destructor = False
        self.ref_by_asm = False
        self.abstract = False
        self.virtual = False  # a virtual function, or a vtable
        self.declared_inline = False
        self.disregard_limits = False  # `always_inline`, mostly
        self.flatten = False
        self.only_called_at_startup = False
        self.only_called_at_exit = False
        self.may_have_aliases = False
        self.has_dropped_callers = False  # until the next `SymbolTable.sweep`
        self.has_dropped_referrers = False
        self.uses_at: i64 = 0  # in `SymbolTable.uses`; 0 if what it uses has changed since it was listed there
        self.summary = NO_SUMMARY
        self.options = NO_OPTIONS
        self.host: Node | None = None  # of a copy that the inliner made: the function or copy that it is directly in
        # Most of these lists stay empty, and share one. So they grow only through the `add_*` methods.
        self.callees = NO_EDGES
        self.indirect_calls = NO_EDGES
        self.callers = NO_EDGES
        self.references = NO_REFERENCES
        self.referring = NO_REFERENCES
        self.same_comdat_group: list[Node] | None = None  # one list that all members share; None if it is alone
        self.clone_of: Node | None = None  # whose body it shares; that one need not be in the table any more
        self.count: i64 = UNKNOWN_COUNT
        self.count_quality: i64 = 0
        self.frequency: i64 = NORMAL_FREQUENCY
        self.size: i64 = 0  # in GCC's estimated instructions

        # What the inliner asks of both ends of every call.
        self.unit: Final[i64] = unit
        self.attributes = NO_ATTRIBUTES  # shared between nodes: replace it, never change it
        self.semantics: i64 = 0  # as in its options, until it takes some over from a function inlined into it
        self.target_options = DEFAULT_TARGET
        self.personality: i64 = 0  # 0, or a number that identifies its routine for unwinding
        self.comdat = False
        self.in_many_units = False  # other units had the same body, as a comdat or an extern inline
        self.must_remain_in_tu_body = False

        self.name = name  # the assembler name, before any `.lto_priv` renaming
        self.order: i64 = 0  # the place in the source, across all units
        self.origin: Origin | None = None
        self.made_from: Node | None = None  # of a node that a pass made: the one whose decl it takes after
        self.resolution = Resolution.UNKNOWN

        # From the decl.
        self.decl_uid: i64 = 0  # rises in the order in which decls were read
        self.signature: i64 = 0  # equal for decls of the same type
        self.visibility: i64 = VISIBILITY_DEFAULT
        self.public = False
        self.weak = False
        self.common = False
        self.visibility_specified = False
        self.readonly = False
        self.addressable = False
        self.volatile = False
        self.preserve = False  # attribute `used`
        self.section = ""

        self.body_removed = False
        self.forced_by_abi = False
        self.no_reorder = False
        self.unique_name = False
        self.semantic_interposition = False
        self.must_remain_in_tu_name = False
        self.weakref = False
        self.symver = False
        self.comdat_group = ""

        # Functions.
        self.builtin: i64 = 0  # 0, or a number that identifies the builtin
        self.init_priority: i64 = DEFAULT_PRIORITY
        self.fini_priority: i64 = DEFAULT_PRIORITY
        self.first_run: i64 = 0  # from a profile, if functions are to be ordered by it
        self.uninlinable = False
        self.optimize = False
        self.pure = False  # `const` is `readonly`, and `noreturn` is `volatile`
        self.artificial = False
        self.final = False
        self.is_method = False  # these two are known only of the functions in vtables
        self.in_anonymous_class = False
        self.cxx_destructor = False
        self.cxx_structor = False
        self.split_part = False  # the compiler split it off another function, so that the rest can be inlined
        self.redefined_extern_inline = False
        self.merged_comdat = False

        # Variables.
        self.constant_pool = False
        self.hard_register = False
        self.writeonly = False
        self.initializer: i64 = NO_INITIALIZER
        self.byte_size: i64 = 0
        self.tls_model: i64 = TLS_NONE
        self.label_owner: Node | None = None  # the function whose label addresses the initializer holds
        self.redirected = _NO_REDIRECTIONS  # symbols that the initializer names, and what it is to use instead

        # What was decided, and why.
        self.prevailing: Node | None = None  # of a merged node
        self.folded_into: Node | None = None  # the twin that it has become an alias of, or a wrapper around
        self.icf_merged = False  # it is one of such twins
        self.kept_by: Node | None = None  # the first user found on the way from a root
        self.root_reason = ""
        self.visibility_reason = ""

    def __repr__(self) -> str:
        return f"<{'function' if self.is_function else 'variable'} {self.name}/{self.order}>"

    def alias_target(self) -> "Node":
        """The node itself if it is no alias, or if its target is not known."""
        return self.references[0].referred if self.alias and self.references else self

    def ultimate_alias_target(self) -> "Node":
        node = self
        while node.alias and node.references:
            node = node.references[0].referred
        return node

    def function_symbol(self) -> "Node":
        """What runs when this is called: the target of any aliases and thunks."""
        node = self.ultimate_alias_target()
        while node.thunk and node.callees:
            node = node.callees[0].callee.ultimate_alias_target()
        return node

    def outermost(self) -> "Node":
        return self.inlined_to or self

    def original(self) -> "Node":
        return self.clone_of or self

    def aliases(self) -> "list[Node]":
        if not self.may_have_aliases:
            return []
        return [reference.referring for reference in self.referring if reference.use == ALIAS]

    def with_aliases(self) -> "list[Node]":
        """The node, its aliases, their aliases and so on."""
        found = [self]
        for node in found:
            if node.may_have_aliases:
                found += node.aliases()
        return found

    def is_real_symbol(self) -> bool:
        """Whether it has an assembler symbol of its own."""
        return not (self.abstract or (self.transparent_alias and self.definition) or self.inlined_to is not None)

    def is_comdat_local(self) -> bool:
        return self.same_comdat_group is not None and not self.public

    def is_ifunc(self) -> bool:
        return self.attributes is not NO_ATTRIBUTES and "ifunc" in self.attributes

    def has_body(self) -> bool:
        return self.definition and not self.alias and not self.thunk

    def add_callee(self, edge: "Edge") -> None:
        self.callees = _with(self.callees, edge, NO_EDGES)

    def add_indirect_call(self, edge: "Edge") -> None:
        self.indirect_calls = _with(self.indirect_calls, edge, NO_EDGES)

    def add_caller(self, edge: "Edge") -> None:
        """Also for a call that is redirected here."""
        edge.place, edge.caller.uses_at = len(self.callers), 0
        self.callers = _with(self.callers, edge, NO_EDGES)

    def remove_caller(self, edge: "Edge") -> None:
        """There may be thousands. So the search starts where the call last was, and updates those that it passes."""
        callers = self.callers
        edge.place = min(edge.place, len(callers) - 1)
        while (other := callers[edge.place]) is not edge:
            other.place = edge.place
            edge.place -= 1
        callers.pop(edge.place)
        edge.caller.uses_at = 0

    def take_callers_of(self, other: "Node") -> None:
        """In GCC's order, on which it depends which of two equally good calls is inlined first."""
        for edge in reversed(other.callers):
            edge.callee = self
            self.add_caller(edge)
        other.callers = NO_EDGES

    def add_reference(self, reference: "Reference") -> None:
        self.references = _with(self.references, reference, NO_REFERENCES)

    def add_referrer(self, reference: "Reference") -> None:
        reference.referring.uses_at = 0
        self.referring = _with(self.referring, reference, NO_REFERENCES)
        self.may_have_aliases = self.may_have_aliases or reference.use == ALIAS

    def drop_uses(self) -> None:
        """What this node calls and refers to will no longer list it after `SymbolTable.sweep`."""
        for edge in self.callees:
            edge.dropped = edge.callee.has_dropped_callers = True
        for reference in self.references:
            reference.drop()

    def remove_uses(self) -> None:
        self.drop_uses()
        self.forget_uses()

    def forget_uses(self) -> None:
        """For when they have been dropped, or another node has taken them over."""
        self.callees = self.indirect_calls = NO_EDGES
        self.references = NO_REFERENCES
        self.uses_at = 0

    def remove(self, fate: Fate) -> None:
        """The table lists it until the next `SymbolTable.sweep`."""
        self.fate = fate
        self.leave_comdat_group()
        self.drop_uses()

    def join_comdat_group(self, member: "Node") -> None:
        group = member.same_comdat_group or [member]
        group.append(self)
        member.same_comdat_group = self.same_comdat_group = group
        self.comdat_group = member.comdat_group

    def leave_comdat_group(self) -> None:
        group = self.same_comdat_group
        if group is not None:
            group.remove(self)
            if len(group) == 1:
                group[0].same_comdat_group = None
            self.same_comdat_group = None
            self.comdat_group = ""

    def make_alias_of(self, target: "Node", transparent: bool) -> None:
        self.remove_uses()
        self.definition = self.alias = self.analyzed = True
        self.thunk = False
        self.transparent_alias = transparent
        if transparent:
            while target.transparent_alias and target.references:
                target = target.alias_target()
        self.refer_to(target, ALIAS)
        self.leave_comdat_group()
        self.comdat_group = ""
        if target.comdat_group:
            self.join_comdat_group(target)
        self.section = target.section
        if self.address_taken:
            target.ultimate_alias_target().address_taken = True

    def call(self, callee: "Node") -> "Edge":
        edge = Edge(self, callee)
        self.add_callee(edge)
        callee.add_caller(edge)
        return edge

    def refer_to(self, target: "Node", use: i64) -> "Reference":
        reference = Reference(self, target, use)
        self.add_reference(reference)
        target.add_referrer(reference)
        return reference


def uid_of(node: Node) -> int:
    """To sort by."""
    return node.uid


def _with(uses: list[_Use], use: _Use, shared_empty: list[_Use]) -> list[_Use]:
    if uses is shared_empty:
        return [use]
    uses.append(use)
    return uses


@final
class Edge:
    """One call statement. An indirect call has its caller in place of a callee."""

    def __init__(self, caller: Node, callee: Node) -> None:
        self.caller = caller
        self.callee = callee
        self.is_direct = True
        self.inlined = False  # the callee is an inline copy
        self.dropped = False  # its caller no longer makes it, but its callee may still list it
        self.speculative = False
        self.estimated = False  # whether the inliner's estimate, below, is current
        self.made_direct = False  # by inlining
        self.in_polymorphic_cdtor = False
        self.is_callback = False  # it is, or has, an edge that stands for a call made by the callee
        self.place: i64 = 0  # where it last was among its callee's callers; it only moves towards the front
        self.queue_entry: i64 = 0
        self.inline_failed: i64 = 0  # if it is not inlined, why: see inline/verdicts.py
        self.predicate: i64 = TRUE
        self.count: i64 = UNKNOWN_COUNT
        self.count_quality: i64 = 0

        # Its summary.
        self.size: i64 = 0
        self.time: i64 = 0
        self.loop_depth: i64 = 0
        self.arguments = NO_ARGUMENTS  # these three are shared between copies: replace them, never change them
        self.chances = ALWAYS_CHANGING  # that each argument differs from the last time
        self.target = UNKNOWN_TARGET

        # The inliner's estimate of the callee at this call.
        self.inlined_size: i64 = 0
        self.inlined_time: i64 = 0
        self.outlined_time: i64 = 0
        self.hints: i64 = 0
        self.judged: u32 = 0  # the bits of the callee's conditions that have been held against the arguments
        self.refuted: u32 = 0  # and of those that cannot hold

        self.uid: i64 = 0  # rises in order of creation
        self.statement: i64 = 0
        self.speculative_id: i64 = 0

        # As streamed, for the writer.
        self.flags: i64 = 0
        self.indirect_flags: i64 = 0

    def __repr__(self) -> str:
        return f"<call {self.caller.name} -> {self.callee.name}>"

    def redirect(self, callee: Node) -> None:
        self.callee.remove_caller(self)
        self.callee = callee
        self.judged = self.refuted = 0
        callee.add_caller(self)


@final
class Reference:
    def __init__(self, referring: Node, referred: Node, use: i64) -> None:
        self.referring = referring
        self.referred = referred
        self.use: Final[i64] = use
        self.dropped = False
        self.speculative = False
        self.statement: i64 = 0
        self.speculative_id: i64 = 0

    def drop(self) -> None:
        self.dropped = self.referred.has_dropped_referrers = True
        self.referring.uses_at = 0

    def __repr__(self) -> str:
        return f"<{('load', 'store', 'address', 'alias')[self.use]} {self.referring.name} -> {self.referred.name}>"


@final
class ToplevelAsm:
    def __init__(self, text: bytes, unit: i64, order: i64) -> None:
        self.text: Final = text
        self.unit: Final[i64] = unit
        self.order: Final[i64] = order


@final
class SymbolTable:
    def __init__(self) -> None:
        self.every_node: Final[list[Node]] = []  # by uid, removed ones too
        self.nodes: Final[list[Node]] = []  # those still in the program, oldest first. GCC walks them newest first.
        self.asms: Final[list[ToplevelAsm]] = []
        self.next_order: i64 = 0
        self.next_edge_uid: i64 = 0

        self.uses: vec[u32] = vec[u32]([0])  # see ipa/uses.py
        self.keepers: vec[i32] = vec[i32]()  # by uid, as of the last search for what is reachable
        self.has_summaries = False  # without them, nothing is inlined
        self.predicates: Final = Predicates()
        self.hierarchy: Hierarchy | None = None
        self.find_twins: Callable[[], list[list[Candidate]]] | None = None  # without it, nothing is folded
        self.profile_runs: i64 = 0
        self.hot_threshold: i64 = 0
        self.unreachable: Node | None = None  # what dead calls are redirected to
        self.departures: Final[list[str]] = []  # what GCC does in this link, and we do not

    def add(self, node: Node, order: i64 = -1) -> Node:
        """Without an order, the node goes after all others."""
        node.uid = len(self.every_node)
        node.order = self.next_order if order < 0 else order
        self.next_order = max(self.next_order, node.order) + 1
        self.every_node.append(node)
        self.nodes.append(node)
        return node

    def copy_call(self, edge: Edge, caller: Node, callee: Node) -> Edge:
        """The copy is not yet in any list."""
        copy = Edge(caller, callee)
        copy.uid = self.next_edge_uid
        self.next_edge_uid += 1
        copy.is_direct, copy.inlined, copy.inline_failed = edge.is_direct, edge.inlined, edge.inline_failed
        copy.count, copy.count_quality, copy.statement = edge.count, edge.count_quality, edge.statement
        copy.speculative, copy.speculative_id, copy.made_direct = (
            edge.speculative,
            edge.speculative_id,
            edge.made_direct,
        )
        copy.in_polymorphic_cdtor, copy.is_callback = edge.in_polymorphic_cdtor, edge.is_callback
        copy.size, copy.time, copy.loop_depth, copy.predicate = edge.size, edge.time, edge.loop_depth, edge.predicate
        copy.arguments, copy.chances, copy.target = edge.arguments, edge.chances, edge.target
        copy.flags, copy.indirect_flags = edge.flags, edge.indirect_flags
        return copy

    def depart(self, what: str) -> None:
        if what not in self.departures:
            self.departures.append(what)

    def with_inlined_originals(self) -> list[Node]:
        """The nodes in the table, and those that are gone but whose bodies inline copies may need."""
        return self.nodes + [node for node in self.every_node if node.fate is Fate.INLINED]

    def add_asm(self, asm: ToplevelAsm) -> None:
        self.next_order = max(self.next_order, asm.order) + 1
        self.asms.append(asm)

    def sweep(self, declarations_too: bool = True) -> None:
        """Drops the nodes that were removed, and the uses that are no longer made. The rest keep their order.

        Half of all calls go to a few declarations, whose callers no pass asks for. Their lists can wait.
        """
        nodes = self.nodes
        kept: i64 = 0
        for node in nodes:
            if node.fate is not None:
                continue
            nodes[kept] = node
            kept += 1
            if node.has_dropped_callers and (node.definition or declarations_too):
                node.callers = [edge for edge in node.callers if not edge.dropped]
                node.has_dropped_callers = False
            if node.has_dropped_referrers:
                node.referring = [reference for reference in node.referring if not reference.dropped]
                node.has_dropped_referrers = False
        del nodes[kept:]

    def connect(self) -> None:
        """Rebuilds every node's callers and referrers from what the nodes in the table call and refer to."""
        for node in self.nodes:
            node.callers, node.referring = NO_EDGES, NO_REFERENCES
        for node in self.nodes:
            for edge in node.callees:
                edge.callee.add_caller(edge)
            for reference in node.references:
                reference.referred.add_referrer(reference)
