"""Removes what the program cannot reach.

A node is *reachable* if its definition is needed. It is in the *boundary* if it is only mentioned: it stays, as a
declaration. All others go. Until inlining is over, the body of an external function counts as needed if it could be
inlined, and so does that of a function which a virtual call may turn out to reach.
"""

from typing import Final, final

from librt.vecs import vec
from mypy_extensions import i32, i64, u8, u32

from resolution.callgraph import ADDRESS, INITIALIZER_IN_BODY, NO_INITIALIZER, Edge, Fate, Node, SymbolTable
from resolution.fetching import CALLS, fetched
from resolution.ipa import uses
from resolution.ipa.binding import has_foldable_initializer, is_available, root_reason
from resolution.ipa.calls import CallEditor, guesses_of
from resolution.ipa.devirt.targets import Hierarchy, Targets
from resolution.ipa.frequencies import Frequencies
from resolution.ipa.inline.estimates import Estimator
from resolution.ipa.inline.summary import NO_SUMMARY
from resolution.ipa.options import WpaOptions

_ABSENT: Final = 0  # from the table
_UNSEEN: Final = 1
_BOUNDARY: Final = 2
_REACHABLE: Final = 3

# Of a node's address.
_NOT_TAKEN: Final = 0
_TAKEN: Final = 1  # but the walk has not seen where
_SEEN: Final = 2

_NOBODY: Final = -1


@final
class _Walk:
    """Breadth first, so that `kept_by` leads to a root by a shortest path."""

    def __init__(self, table: SymbolTable, options: WpaOptions, before_inlining: bool) -> None:
        self.table: Final = table
        self.options: Final = options
        self.before_inlining: Final = before_inlining
        # By uid, so that the walk need not look at most nodes, and the few which need a change are found without that.
        count = len(table.every_node) + 1  # a dead call may add a node
        self.state: Final = vec[u8]([_ABSENT] * count)
        self.addresses: Final = vec[u8]([_NOT_TAKEN] * count)
        self.plain_uses: Final = vec[u32]([0] * count)  # the first use of a definition that no special rule is about
        self.keepers: Final = vec[i32]([_NOBODY] * count)
        self.queue: Final = vec[u32]([0] * (2 * count))  # a node may be queued once for each state
        self.queued: i64 = 0
        self.targets_seen: Final[set[Targets]] = set()
        self.edited = False

    def mark(self, node: Node, state: u8, user: Node | None) -> None:
        self._raise(node.uid, state, i64(_NOBODY) if user is None else user.uid)

    def _raise(self, uid: i64, state: u8, user: i64) -> None:
        if self.state[uid] < state:
            self.state[uid], self.keepers[uid] = state, i32(user)
            self.queue[self.queued] = u32(uid)
            self.queued += 1

    def use(self, node: Node, user: Node, is_call: bool) -> None:
        if self.state[node.uid] == _REACHABLE:
            return
        if not node.definition or (node.external and not self._external_body_helps(node)):
            self.mark(node, _BOUNDARY, user)
            return
        self.mark(node, _REACHABLE, user)
        if node.external and node.alias and self.before_inlining:
            self.mark(node.function_symbol() if is_call else node.ultimate_alias_target(), _REACHABLE, node)

    def _external_body_helps(self, node: Node) -> bool:
        if node.alias or node.inlined_to is not None:
            return True
        if node.is_function:
            return self._may_be_inlined(node)
        return has_foldable_initializer(node, self.options)

    def _may_be_inlined(self, node: Node) -> bool:
        return self.before_inlining and node.optimize and not node.uninlinable

    def run(self) -> None:
        every_node = self.table.every_node
        unlisted: list[Node] = []
        for node in self.table.nodes:
            self.state[node.uid] = _UNSEEN
            if node.fate is None and node.inlined_to is None:
                self._enter(node)
            if self._is_plain(node):
                self.plain_uses[node.uid] = u32(node.uses_at)
                if not node.uses_at:
                    unlisted.append(node)
        for node in fetched(unlisted, CALLS):
            self.plain_uses[node.uid] = u32(uses.first_use(self.table, node))
        visited: i64 = 0
        while visited < self.queued:
            uid = i64(self.queue[visited])
            visited += 1
            if self.state[uid] != _REACHABLE:
                self._visit_declaration(every_node[uid])
            elif self.plain_uses[uid]:
                self._follow_uses(uid, i64(self.plain_uses[uid]))
            else:
                self._visit_definition(every_node[uid])

    def _is_plain(self, node: Node) -> bool:
        if node.fate is not None or not node.definition or node.external or node.alias:
            return False
        return node.same_comdat_group is None and (self.table.hierarchy is None or not node.indirect_calls)

    def _enter(self, node: Node) -> None:
        self.addresses[node.uid] = _TAKEN if node.address_taken else _NOT_TAKEN
        if node.definition and root_reason(node):
            self.mark(node, _REACHABLE, None)
        elif node.ref_by_asm:
            self.mark(node, _BOUNDARY, None)

    def _note_address(self, node: Node) -> None:
        """That of an alias is its target's too."""
        self.addresses[node.uid] = _SEEN
        while node.alias and node.references:
            node = node.alias_target()
            self.addresses[node.uid] = _SEEN

    def _visit_definition(self, node: Node) -> None:
        group = node.same_comdat_group
        if group is not None and node.externally_visible and not node.external:
            for member in group:
                if member.public and not member.external:
                    self.mark(member, _REACHABLE, node)
        hierarchy = self.table.hierarchy
        if hierarchy is not None and node.indirect_calls and node.options.devirtualize and node.options.level:
            for edge in reversed(node.indirect_calls):  # each may leave the list, which moves only those behind it
                self._visit_virtual_call(edge, hierarchy)
        self._follow_uses(node.uid, uses.first_use(self.table, node))

    def _follow_uses(self, user: i64, at: i64) -> None:
        cells, every_node = self.table.uses, self.table.every_node
        while use := i64(cells[at]):
            uid = uses.uid_of(use)
            if self.plain_uses[uid]:
                self._raise(uid, _REACHABLE, user)
                if uses.takes_address(use):
                    self.addresses[uid] = _SEEN
            else:
                self.use(every_node[uid], every_node[user], uses.is_call(use))
                if uses.takes_address(use):
                    self._note_address(every_node[uid])
            at += 1

    def _visit_virtual_call(self, edge: Edge, hierarchy: Hierarchy) -> None:
        call, caller = edge.target, edge.caller
        if call.class_type is None:
            return
        targets = hierarchy.targets(call.class_type, call.slot, call.context, False, self.options)
        if targets not in self.targets_seen:
            self.targets_seen.add(targets)
            for node in targets.functions:
                if node.fate is None and not node.in_anonymous_class:  # whose vtables alone keep them
                    body = node.function_symbol()
                    helps = node.definition and self._may_be_inlined(body) and body.options.devirtualize
                    self.mark(node, _REACHABLE if helps else _BOUNDARY, caller)
        if targets.is_settled() and not any(guess.inlined for guess in guesses_of(edge)):
            editor = CallEditor(self.table, self.options)
            editor.make_direct(edge, targets.functions[0] if targets.functions else editor.unreachable(caller))
            Estimator(self.table, self.options).update(caller.outermost())
            self.edited = True

    def _visit_declaration(self, node: Node) -> None:
        if node.thunk:
            for edge in node.callees:
                self.mark(edge.callee, _BOUNDARY, node)
        elif node.alias or (node.external and not node.is_function):
            for reference in node.references:
                self.mark(reference.referred, _BOUNDARY, node)
                if reference.use == ADDRESS and not node.has_body():  # or the reference goes with it
                    self._note_address(reference.referred)


def remove_unreachable(table: SymbolTable, options: WpaOptions, before_inlining: bool = True) -> bool:
    """Returns whether anything changed."""
    walk = _Walk(table, options, before_inlining)
    walk.run()
    table.keepers = walk.keepers

    changed = vtables_changed = False
    for uid in range(len(table.every_node)):
        state = walk.state[uid]
        if _ABSENT < state < _REACHABLE:
            node = table.every_node[uid]
            if state == _UNSEEN or node.definition:
                vtables_changed = vtables_changed or node.virtual or node.is_method
            changed = (node.fate is None and _cut_down(node, state)) or changed
    table.sweep(declarations_too=not before_inlining)
    if table.hierarchy is not None and vtables_changed:
        table.hierarchy.forget_answers()
    changed = _clear_address_taken(walk) or changed
    if changed and table.has_summaries:
        Frequencies(table, options).propagate_once()
    return changed or walk.edited


def record_keepers(table: SymbolTable) -> None:
    """After the last `remove_unreachable`: notes why each node has stayed."""
    for node in table.nodes:
        keeper = i64(table.keepers[node.uid])
        if keeper != _NOBODY:
            node.kept_by = table.every_node[keeper]
        elif node.definition:
            node.root_reason = root_reason(node)


def _cut_down(node: Node, state: u8) -> bool:
    """Of a node that is not reachable. Returns whether anything was left to remove."""
    if state == _UNSEEN:
        node.remove(Fate.UNREACHABLE)
        return True
    if node.has_body():
        _remove_body(node)
        return True
    if not node.is_function and not node.alias:
        node.body_removed = True
    return False


def _remove_body(node: Node) -> None:
    node.body_removed = True
    node.definition = node.analyzed = node.local = False
    node.summary = NO_SUMMARY
    node.remove_uses()
    if "always_inline" in node.attributes:  # or GCC would insist on inlining what it no longer has
        node.attributes = {name: value for name, value in node.attributes.items() if name != "always_inline"}
    if not node.is_function:
        node.leave_comdat_group()
        if node.initializer != NO_INITIALIZER and not node.constant_pool:
            node.initializer = INITIALIZER_IN_BODY


def _clear_address_taken(walk: _Walk) -> bool:
    changed = False
    for uid in range(len(walk.table.every_node)):
        if walk.addresses[uid] == _TAKEN and walk.state[uid] != _UNSEEN:
            node = walk.table.every_node[uid]
            if node.definition:
                node.address_taken = False
                node.local = node.local or is_local(node, walk.options)
                changed = True
    return changed


def is_local(function: Node, options: WpaOptions) -> bool:
    """Whether every call to a function is a direct one that we can see, which frees its calling convention."""
    for node in function.function_symbol().with_aliases():
        escapes = node.externally_visible or node.force_output or node.address_taken or node.virtual or node.external
        if escapes or node.static_constructor or node.static_destructor or not is_available(node, options):
            return False
        for edge in node.callers:
            if edge.caller.thunk:
                return False
    return True
