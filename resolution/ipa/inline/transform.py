"""Inlines one call: makes the copy, adds the callee's summary to the caller's, and draws the consequences."""

from typing import Final, final

from librt.vecs import append
from mypy_extensions import i64

from resolution.callgraph import Edge, Node, SymbolTable
from resolution.ipa.calls import INDIRECTION_SIZE, INDIRECTION_TIME, CallEditor, calls_within
from resolution.ipa.inline import function_options as flags
from resolution.ipa.inline import sreal
from resolution.ipa.inline.arguments import count_uses, replace_address_use, restate_arguments, restate_target
from resolution.ipa.inline.conditions import Translation, chance_to_vary, possible_truths, seldom_changing
from resolution.ipa.inline.copies import Copier, attach, can_vanish
from resolution.ipa.inline.estimates import Estimator, in_proportion
from resolution.ipa.inline.growth import counts_as_program
from resolution.ipa.inline.heuristics import Heuristics
from resolution.ipa.inline.legality import Legality, nesting_of
from resolution.ipa.inline.predicates import FALSE, TRUE
from resolution.ipa.inline.summary import CERTAIN, IN_PARAMETER, PASSED_ON, ROW, RUNS, SIZE, TIME, VARIES, Summary
from resolution.ipa.options import WpaOptions

_MATH: Final = flags.CAREFUL_MATH | flags.LAX_MATH
_ASSUMPTIONS: Final = flags.STRICT_ALIASING | flags.SANE_NEW_DELETE


@final
class Inliner:
    """The parts that all phases of the inliner share."""

    def __init__(self, table: SymbolTable, options: WpaOptions) -> None:
        self.table: Final = table
        self.options: Final = options
        self.major: Final[i64] = options.gcc_major
        self.estimator: Final = Estimator(table, options)
        self.legality: Final = Legality(table, options, self.estimator)
        self.heuristics: Final = Heuristics(options, self.estimator, self.legality)
        self.editor: Final = CallEditor(table, options)
        self.copier: Final = Copier(table)
        self._translation: Final = Translation(table.predicates)
        self.program_size: i64 = 0
        self.new_calls: Final[list[Edge]] = []  # indirect ones that have become direct

    def inline(self, edge: Edge, sums_up: bool, keeps_callee: bool = False) -> None:
        """Unless it `sums_up`, the caller's size is only estimated, and `Estimator.update` must follow."""
        outer, callee = edge.caller.outermost(), edge.callee.ultimate_alias_target()
        old_size = outer.size
        growth = i64(0) if sums_up else self.estimator.growth(edge)
        _inherit(outer, callee)
        self._attach_copy(edge, callee, outer, keeps_callee)
        calls = calls_within(edge.callee)
        self._merge_summary(edge, callee.summary, outer.summary, calls)
        calls_changed = self._pass_arguments(edge, callee.summary, outer, calls)
        for call in calls:
            if call.speculative and call.is_direct and not self.heuristics.is_useful_guess(call, True):
                self.editor.drop_guess(call)
                calls_changed = True
        outer.summary.known_truths = -1
        if calls_changed:
            outer.summary.calls = None
        if sums_up:
            self.estimator.update(outer, False)
        else:
            outer.size += growth
        if counts_as_program(outer):
            self.program_size += outer.size - old_size

    def _attach_copy(self, edge: Edge, callee: Node, outer: Node, keeps_callee: bool) -> None:
        if edge.callee is not callee:
            edge.redirect(callee)
        if not keeps_callee and can_vanish(callee, edge):
            self.program_size -= callee.size if counts_as_program(callee) else i64(0)
            copy = self.copier.move(callee, edge.count, edge.count_quality, outer)
        else:
            copy = self.copier.duplicate(callee, edge.count, edge.count_quality, outer, not keeps_callee)
        callee.remove_caller(edge)
        attach(edge, copy)

    def _merge_summary(self, edge: Edge, callee: Summary, outer: Summary, calls: list[Edge]) -> None:
        translation, estimator = self._translation, self.estimator
        truths = possible_truths(callee, edge)[0]
        translation.begin(edge, callee, outer, truths)
        self._merge_body(edge, callee, outer, truths)
        for call in calls:
            call.loop_depth += edge.loop_depth
            call.in_polymorphic_cdtor = call.in_polymorphic_cdtor or edge.in_polymorphic_cdtor
            if call.predicate != FALSE:
                call.predicate = translation.of(call.predicate)
                if call.predicate == FALSE:
                    self._mark_dead(call)
        # GCC reads the caller's own loop predicates as if they were the callee's. They only ever give a hint.
        loops = outer.loops
        for index in range(len(loops)):
            narrower = translation.of(loops[index])
            if narrower != FALSE:
                loops[index] = estimator.store.both(loops[index], narrower)
        for parameter in callee.asks_if_constant:
            if parameter < len(edge.arguments) and edge.arguments[parameter].kind == PASSED_ON:
                source = edge.arguments[parameter].parameter
                if source not in outer.asks_if_constant:
                    outer.asks_if_constant = append(outer.asks_if_constant, source)
        outer.stack = max(outer.stack, _frame_offset(edge.caller) + callee.stack)
        outer.height = max(outer.height, nesting_of(edge.callee) + callee.height)
        for copy in self.copier.made:
            estimator.frequencies.propagate(copy)
        if outer.calls is not None:
            estimator.account_call(outer.calls, edge, -1)
            for call in calls:
                estimator.account_call(outer.calls, call, 1)

    def _mark_dead(self, call: Edge) -> None:
        if call.is_callback:  # it shares its statement with others
            call.predicate = TRUE
        else:
            self.editor.mark_dead(call)

    def _merge_body(self, edge: Edge, callee: Summary, outer: Summary, truths: i64) -> None:
        store, translation, cells = self.estimator.store, self._translation, callee.body.cells
        frequency = self.estimator.frequencies.of_call(edge)
        seldom = seldom_changing(callee, edge, truths)
        for row in range(i64(0), len(cells), ROW):
            runs = translation.of(cells[row + RUNS])
            varies = translation.of(cells[row + VARIES])
            if runs != FALSE and varies != FALSE:
                chance = (
                    chance_to_vary(store, cells[row + VARIES], callee, edge, truths, seldom) if seldom else i64(CERTAIN)
                )
                time = in_proportion(sreal.multiply(cells[row + TIME], frequency), chance)
                outer.body.account(cells[row + SIZE], time, runs, store.both(varies, runs))

    def _pass_arguments(self, edge: Edge, callee: Summary, outer: Node, calls: list[Edge]) -> bool:
        """Returns whether any call became direct or speculative."""
        count_uses(edge, callee, outer)
        found = False
        for call in calls:
            if not call.is_direct and call.target.parameter >= 0 and call.predicate != FALSE:
                direct = self._resolve(call, edge, outer.summary)
                found = found or direct is not None
                if direct is not None and direct is not call and direct.speculative:
                    restate_arguments(direct, edge, self.major >= 15)
            if call.arguments:
                restate_arguments(call, edge, self.major >= 15)
        return found

    def _resolve(self, call: Edge, inlined: Edge, outer: Summary) -> Edge | None:
        target, options, finder = call.target, call.caller.options, self.estimator.finder
        source = inlined.arguments[target.parameter] if target.parameter < len(inlined.arguments) else None
        direct = None
        if source is not None and options.indirect_inlining:
            callee = finder.certain(call, source)
            if callee is not None:
                direct = self.editor.make_direct(call, callee)
                call.size -= INDIRECTION_SIZE
                call.time -= INDIRECTION_TIME
                if target.class_type is None and target.place == IN_PARAMETER:
                    replace_address_use(source, 0, None)
            elif options.speculate and not call.speculative and self.estimator.frequencies.is_hot(call):
                callee = finder.likely(call, source)
                direct = None if callee is None else self.editor.add_guess(call, callee, 1, 0)
        if not call.is_direct:
            restate_target(call, source, outer)
        if direct is not None:
            direct.made_direct = True
            self.new_calls.append(direct)
        return direct


def _inherit(outer: Node, callee: Node) -> None:
    """What the callee's code needs of the function that it is compiled in."""
    outer.personality = outer.personality or callee.personality
    outer.semantics &= callee.semantics | ~_ASSUMPTIONS
    if callee.summary.uses_floats and not outer.summary.uses_floats:
        outer.summary.uses_floats = True
        outer.semantics = outer.semantics & ~_MATH | callee.semantics & _MATH


def _frame_offset(node: Node) -> i64:
    """How much stack the function and the copies down to this one take."""
    offset = node.summary.own_stack
    while node.host is not None:
        node = node.host
        offset += node.summary.own_stack
    return offset
