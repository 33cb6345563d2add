"""Whether a call is worth inlining, and how urgently."""

from typing import Final, final

from mypy_extensions import i64

from resolution.callgraph import Edge, Node
from resolution.ipa import counts
from resolution.ipa.binding import is_available
from resolution.ipa.calls import indirect_part, is_recursive
from resolution.ipa.inline import estimates, sreal, verdicts
from resolution.ipa.inline.estimates import Estimator
from resolution.ipa.inline.growth import Growth
from resolution.ipa.inline.legality import Legality, refuse
from resolution.ipa.options import WpaOptions

_WANTED: Final = -1
_SPEED_HINTS: Final = estimates.RESOLVES_CALL | estimates.SIMPLIFIES_LOOP
_MAX_HINT_PERCENT: Final = 1_000_000
_NEVER_RUNS_SHIFT: Final = -11  # for a time that should count for little, but still break ties
_LEAST_TIME_SHIFT: Final = -8
_SQUARED_GROWTH_BELOW: Final = 256
_MAX_LOOP_BONUS: Final = 8


def size_limit(caller: Node, declared_inline: bool, hints: i64) -> i64:
    """The growth at which a call stops being small. Each of up to two kinds of hint multiplies it."""
    limits = caller.options.limits
    limit = limits.insns_single if declared_inline else limits.insns_auto
    if hints == 0:
        return limit
    percent = limits.hint_percent
    return limit * (percent if hints == 1 else min(percent * percent, _MAX_HINT_PERCENT)) // 100


def is_wrapper_sized(node: Node, size: i64) -> bool:
    return size < size_limit(node, node.declared_inline, 0)


def _favour(badness: i64, doublings: i64) -> i64:
    return sreal.shift(badness, -doublings if badness > 0 else doublings)


@final
class Heuristics:
    def __init__(self, options: WpaOptions, estimator: Estimator, legality: Legality) -> None:
        self._options: Final = options
        self._major: Final[i64] = options.gcc_major
        self._estimator: Final = estimator
        self._frequencies: Final = estimator.frequencies
        self._legality: Final = legality
        self.growth: Final = Growth(estimator)

    def is_candidate(self, edge: Edge) -> bool:
        return self._legality.is_possible(edge) and self.is_small(edge) and self._legality.fits(edge)

    def is_small(self, edge: Edge) -> bool:
        if verdicts.is_final(edge.inline_failed):
            return False
        callee = edge.callee.ultimate_alias_target()
        if callee.disregard_limits:
            return True
        verdict = self._quick_objection(edge, callee)
        if verdict == _WANTED:
            verdict = self._objection(edge, callee)
        return verdict == _WANTED or refuse(edge, verdict)

    def _quick_objection(self, edge: Edge, callee: Node) -> i64:
        """One that needs no estimate."""
        caller, declared = edge.caller, callee.declared_inline
        if not declared and not caller.options.inline_small_functions:
            return verdicts.NOT_CANDIDATE
        least = callee.summary.min_size - edge.size
        runs = counts.interprocedural(edge.count, edge.count_quality)
        if not declared and least > size_limit(caller, False, 2):  # noqa: SIM102
            if runs < 0 or not self._frequencies.is_hot(edge, callee.summary.time):
                return verdicts.INSNS_AUTO
        if (declared or runs > 0) and least > size_limit(caller, True, 2):
            return verdicts.INSNS_SINGLE if declared else verdicts.INSNS_AUTO
        return _WANTED

    def _objection(self, edge: Edge, callee: Node) -> i64:
        """A function that is not declared inline gets a second chance, if inlining it everywhere saves space."""
        caller, declared = edge.caller, callee.declared_inline
        limits = caller.outermost().options.limits
        growth = self._estimator.growth(edge)
        if growth <= limits.insns_size:
            return _WANTED
        verdict: i64
        if not declared and not caller.options.inline_functions and growth >= limits.insns_small:
            verdict = verdicts.NOT_DECLARED_INLINE
        elif self._is_too_large(edge, declared, growth):
            if declared:
                return verdicts.INSNS_SINGLE
            verdict = verdicts.INSNS_AUTO
        elif not self._frequencies.is_hot(edge, sreal.subtract(edge.outlined_time, edge.inlined_time)):
            verdict = verdicts.UNLIKELY_CALL
        else:
            return _WANTED
        grows = growth >= size_limit(caller, True, 0) or self.growth.is_positive(callee, edge, growth)
        return verdict if grows else i64(_WANTED)

    def _is_too_large(self, edge: Edge, declared: bool, growth: i64) -> bool:
        hints: i64 = 1 if edge.hints & (_SPEED_HINTS | estimates.KNOWN_HOT) else 0
        hints += 1 if edge.hints & estimates.ASKS_IF_CONSTANT else 0
        if growth < size_limit(edge.caller, declared, hints):
            return False
        return hints > 0 or growth >= size_limit(edge.caller, declared, 1) or not self._is_big_speedup(edge)

    def _is_big_speedup(self, edge: Edge) -> bool:
        outer = edge.caller.outermost()
        frequency = self._frequencies.of_call(edge)
        before = sreal.add(_weighted(edge.outlined_time, frequency), outer.summary.time)
        after = sreal.subtract(_weighted(edge.inlined_time, frequency), sreal.times(frequency, edge.time))
        after = sreal.add(after, outer.summary.time)
        if after <= 0:
            after = sreal.shift(sreal.ONE, _LEAST_TIME_SHIFT)
        return sreal.times(sreal.subtract(before, after), 100) > sreal.times(before, outer.options.limits.min_speedup)

    def badness(self, edge: Edge) -> i64:
        """A software float. The lowest is inlined first."""
        outer, callee = edge.caller.outermost(), edge.callee.ultimate_alias_target()
        growth = self._estimator.growth(edge)
        if growth <= 0:
            badness = sreal.make(growth - (1 << 29), sreal.MAX_EXPONENT // 256)  # before all that grow their callers
        elif outer.external:
            return sreal.LARGEST
        elif outer.options.guess_branches or counts.interprocedural(outer.count, outer.count_quality) > 0:
            badness = -self._benefit_for_cost(edge, outer, callee, growth)
        else:
            badness = sreal.make(growth, -min(edge.loop_depth, _MAX_LOOP_BONUS))

        hints = edge.hints
        bonus: i64 = -4 if is_recursive(edge) else 0
        bonus += 2 if hints & _SPEED_HINTS or callee.summary.growth <= 0 else 0
        bonus += 4 if hints & estimates.ASKS_IF_CONSTANT else 0
        if hints & estimates.IN_CYCLE:
            bonus -= 3 if hints & estimates.SAME_CYCLE else 2
        elif hints & estimates.CROSS_MODULE:
            bonus -= 1
        bonus += 4 if callee.disregard_limits else 3 if hints & estimates.DECLARED_INLINE else 0
        return _favour(badness, bonus)

    def _benefit_for_cost(self, edge: Edge, outer: Node, callee: Node, growth: i64) -> i64:
        frequency = self._frequencies.of_call(edge)
        benefit = sreal.subtract(edge.outlined_time, edge.inlined_time)
        benefit = _weighted(sreal.add(benefit, sreal.of(edge.time)) if frequency > 0 else benefit, frequency)
        if benefit <= 0:
            benefit = sreal.shift(sreal.ONE, _LEAST_TIME_SHIFT)
        runs = counts.interprocedural(outer.count, outer.count_quality)
        if runs >= 0:
            benefit = _weighted(benefit, sreal.of(runs))

        cost = sreal.of(growth)
        overall = callee.summary.growth
        if growth > overall and frequency < sreal.ONE and _would_spoil_wrapper(edge, callee, frequency):
            overall = max(overall, outer.summary.growth)
        if overall > 0:
            knee: i64 = _SQUARED_GROWTH_BELOW
            cost = sreal.times(cost, overall * overall if overall < knee else overall + knee * knee - knee)
        return sreal.divide(benefit, sreal.times(cost, outer.size + growth))

    def wants_recursion(self, edge: Edge, enclosing: Node, peeling: bool, depth: i64) -> bool:
        """Peeling, in another function, pays if the recursion is unlikely; unrolling it in place if it is likely."""
        limits = enclosing.options.limits
        deepest = limits.recursive_depth if edge.caller.declared_inline else limits.recursive_depth_auto
        frequencies = self._frequencies
        entered = sreal.ONE if enclosing.inlined_to is None else frequencies.of_call(enclosing.callers[0])
        if self._major >= 13 and not self._legality.has_room(edge):
            return False
        if depth > deepest or entered == 0 or not frequencies.is_hot(edge):
            return False
        if not peeling:
            return sreal.times(frequencies.of_call(edge), 100) > sreal.times(entered, limits.recursive_probability)
        chance = sreal.subtract(sreal.ONE, sreal.divide(sreal.ONE, sreal.of(deepest)))
        for _ in range(depth - 1):
            chance = sreal.multiply(chance, chance)
        return frequencies.of_call(edge) < sreal.multiply(chance, entered)

    def is_useful_guess(self, edge: Edge, may_yet_inline: bool) -> bool:
        """A speculative call costs a test, so it must open the way to some optimisation."""
        callee = edge.callee.ultimate_alias_target()
        hot = self._frequencies.is_hot(edge)
        modern = self._major >= 15
        if edge.count <= 0 if modern else not hot:
            return False
        indirect = indirect_part(edge)
        if hot and indirect is not None and (callee.readonly or callee.pure):
            known = indirect.target.is_const if callee.readonly else indirect.target.is_pure
            if not known and is_available(edge.callee, self._options):
                return True
        if not may_yet_inline and not (callee.local and hot):
            return False
        return self._legality.is_possible(edge) and self._legality.options_fit(edge)


def _weighted(time: i64, frequency: i64) -> i64:
    return sreal.multiply(time, frequency) if frequency > 0 else sreal.shift(time, _NEVER_RUNS_SHIFT)


def _would_spoil_wrapper(edge: Edge, callee: Node, frequency: i64) -> bool:
    """A small function that tests something, and only then calls the large one, should itself be inlined first."""
    wrapper = edge.caller
    summary = wrapper.summary
    if wrapper.inlined_to is not None or not callee.summary.has_one_caller or summary.has_one_caller:
        return False
    if not summary.inlinable or not is_wrapper_sized(wrapper, wrapper.size):
        return False
    if wrapper.declared_inline and not edge.callee.declared_inline:
        return True
    seldom = sreal.times(frequency, 100) < sreal.of(wrapper.options.limits.partial_entry_probability)
    is_split_off = callee.split_part and not wrapper.split_part
    return is_split_off and seldom and (wrapper.declared_inline or not edge.callee.declared_inline)
