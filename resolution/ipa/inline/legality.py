"""Whether a call may be inlined at all, and whether its caller has room for it. A refusal is recorded on the edge."""

from typing import Final, final

from mypy_extensions import i64

from resolution.callgraph import Edge, Node, SymbolTable
from resolution.ipa.binding import is_available
from resolution.ipa.calls import calls_within
from resolution.ipa.inline import function_options as flags
from resolution.ipa.inline import sreal, verdicts
from resolution.ipa.inline.estimates import Estimator
from resolution.ipa.options import WpaOptions

_ALLOWED: Final = -1
_MAX_NESTING: Final = 400  # of inline copies, which are walked recursively
_UNMODELLED_ATTRIBUTES: Final = ["transaction_pure", "strub"]
_SLOWER_THAN_A_CALL: Final = 20
_MUST_MATCH: Final = flags.WRAPV | flags.TRAPV | flags.PCC_STRUCT_RETURN
_UNWINDING: Final = flags.EXCEPTIONS | flags.NON_CALL_EXCEPTIONS


def refuse(edge: Edge, verdict: i64) -> bool:
    edge.inline_failed = verdict
    return False


def _is_always_inline(node: Node) -> bool:
    return node.disregard_limits and "always_inline" in node.attributes


@final
class Legality:
    def __init__(self, table: SymbolTable, options: WpaOptions, estimator: Estimator) -> None:
        self._table: Final = table
        self._options: Final = options
        self._estimator: Final = estimator
        self._sanitizes: Final = options.sanitizes
        self._only_statics: Final = options.inline_only_static

    def is_possible(self, edge: Edge) -> bool:
        if verdicts.is_final(edge.inline_failed):
            return False
        verdict = self._obstacle(edge, edge.caller.outermost(), edge.callee.ultimate_alias_target())
        return verdict == _ALLOWED or refuse(edge, verdict)

    def _obstacle(self, edge: Edge, outer: Node, callee: Node) -> i64:
        if not callee.definition or callee.alias:
            return verdicts.NO_BODY
        if not callee.options.level or not outer.options.level:
            return verdicts.NOT_OPTIMIZED
        if callee.same_comdat_group is not None and calls_comdat_local(callee):
            return verdicts.USES_COMDAT_LOCAL
        if not self.binds_to_body(edge.callee):
            return verdicts.OVERWRITABLE
        if outer.personality and callee.personality and outer.personality != callee.personality:
            return verdicts.EH_PERSONALITY
        if outer.target_options is not callee.target_options and not self._targets_fit(outer, callee):
            return verdicts.TARGET_MISMATCH
        if not callee.summary.inlinable:
            return verdicts.NOT_INLINABLE
        if callee.must_remain_in_tu_body and callee.unit != outer.unit:
            return verdicts.MUST_REMAIN_IN_TU
        return self._attribute_obstacle(outer, callee) if callee.attributes or outer.attributes else i64(_ALLOWED)

    def binds_to_body(self, name: Node) -> bool:
        """An ifunc is an alias of its resolver, which is not what a call to it runs."""
        if not name.alias:
            return name.local or is_available(name, self._options)
        link = name
        while link.alias and link.references:
            if link.is_ifunc():
                return False
            link = link.alias_target()
        return is_available(name, self._options)

    def _targets_fit(self, outer: Node, callee: Node) -> bool:
        mine, theirs = outer.target_options, callee.target_options
        known = len(mine.tuning) > 0 and len(theirs.tuning) > 0
        if known and theirs.instruction_sets & ~mine.instruction_sets:
            return False
        if known and mine.tuning == theirs.tuning:
            return True
        self._table.depart("inlining between functions with different target options")
        return False

    def _attribute_obstacle(self, outer: Node, callee: Node) -> i64:
        for attribute in _UNMODELLED_ATTRIBUTES:
            if attribute in callee.attributes or attribute in outer.attributes:
                self._table.depart(f"inlining of and into functions with the attribute '{attribute}'")
                return verdicts.UNSPECIFIED
        if self._sanitizes and "always_inline" not in callee.attributes:
            for attribute in ("no_sanitize", "no_sanitize_coverage"):
                if attribute in callee.attributes and attribute in outer.attributes:
                    self._table.depart("inlining between functions that are exempt from sanitisers")
                if attribute in callee.attributes or attribute in outer.attributes:
                    return verdicts.SANITIZE_MISMATCH
        return _ALLOWED

    def is_supported(self, edge: Edge) -> bool:
        """The last question before inlining: GCC would go ahead now, so a refusal is a departure from it."""
        if edge.caller.outermost().thunk:
            self._table.depart("inlining into thunks")
            return refuse(edge, verdicts.INTO_THUNK)
        if nesting_of(edge.caller) + edge.callee.ultimate_alias_target().summary.height >= _MAX_NESTING:
            self._table.depart(f"inlining more than {_MAX_NESTING} levels deep")
            return refuse(edge, verdicts.TOO_DEEP)
        return True

    def fits(self, edge: Edge) -> bool:
        if verdicts.is_final(edge.inline_failed):
            return False
        outer, callee = edge.caller.outermost(), edge.callee.ultimate_alias_target()
        if not callee.disregard_limits and not outer.flatten and not self.has_room(edge):
            return False
        return self.options_fit(edge)

    def has_room(self, edge: Edge) -> bool:
        """A function may grow by a percentage of the largest of the bodies that it is made of."""
        callee = edge.callee.ultimate_alias_target()
        summary = callee.summary
        outer = edge.caller
        size, stack = max(summary.own_size, outer.summary.own_size), outer.summary.own_stack
        while outer.host is not None:
            outer = outer.host
            size, stack = max(size, outer.summary.own_size), max(stack, outer.summary.own_stack)
        limits = outer.options.limits
        new_size = self._estimator.size_after(outer, edge)
        size += size * limits.large_function_growth // 100
        if new_size >= callee.size and new_size > max(size, limits.large_function):
            return refuse(edge, verdicts.LARGE_FUNCTION)
        if summary.stack:
            stack += stack * limits.large_frame_growth // 100
            if edge.caller.summary.own_stack + summary.stack > max(max(stack, outer.summary.stack), limits.large_frame):
                return refuse(edge, verdicts.LARGE_STACK_FRAME)
        return True

    def options_fit(self, edge: Edge) -> bool:
        outer, callee = edge.caller.outermost(), edge.callee.ultimate_alias_target()
        if self._only_statics and callee.externally_visible and not callee.disregard_limits:
            return refuse(edge, verdicts.LIVE_PATCHING)
        if outer.options.identity == callee.options.identity and outer.semantics == callee.semantics:
            return True
        fit = _semantics_fit(outer, callee) and (_is_always_inline(callee) or self._levels_fit(edge, outer, callee))
        return fit or refuse(edge, verdicts.OPTIMIZATION_MISMATCH)

    def _levels_fit(self, edge: Edge, outer: Node, callee: Node) -> bool:
        mine, theirs = outer.options, callee.options
        if "optimize" in callee.attributes:
            return False
        if (callee.merged_comdat and "optimize" not in outer.attributes) or callee.disregard_limits:
            return True
        if theirs.for_size > mine.for_size:
            limits = mine.limits
            too_much = max(max(limits.insns_single, limits.insns_auto), limits.insns_size + 1)
            return callee.declared_inline or self._estimator.growth(edge) < too_much
        if theirs.for_size < mine.for_size or theirs.level > mine.level:
            self._estimator.estimate(edge)
            return edge.inlined_time < sreal.of(_SLOWER_THAN_A_CALL + edge.time)
        return True


def _semantics_fit(outer: Node, callee: Node) -> bool:
    """The copy is compiled with the caller's options. `always_inline` accepts ones that are more careful."""
    if not outer.options.flags or not callee.options.flags:
        return False
    careful: i64 = _UNWINDING if callee.personality else 0
    lax: i64 = flags.DEBUG | flags.DEVIRTUALIZE
    if outer.summary.uses_floats and callee.summary.uses_floats:
        careful |= flags.CAREFUL_MATH
        lax |= flags.LAX_MATH
    if _is_always_inline(callee):
        careful &= callee.semantics
        lax &= outer.semantics
    return not (outer.semantics ^ callee.semantics) & (_MUST_MATCH | careful | lax)


def nesting_of(node: Node) -> i64:
    depth: i64 = 0
    while node.host is not None:
        node = node.host
        depth += 1
    return depth


def calls_comdat_local(node: Node) -> bool:
    return any(edge.is_direct and edge.callee.is_comdat_local() for edge in calls_within(node))
