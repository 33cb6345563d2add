"""Edits to calls: redirecting them, making them direct, speculating on their targets, and finding them dead.

A *speculative* call is one statement with an indirect edge, and for each guessed target a direct edge and a reference.
LTRANS turns it into `if (pointer == target) target(); else pointer();`.
"""

from typing import Final, final

from mypy_extensions import i64

from resolution.callgraph import ADDRESS, NO_UNIT, Edge, Fate, Node, Reference, SymbolTable
from resolution.ipa import counts
from resolution.ipa.binding import can_be_discarded
from resolution.ipa.inline import predicates, verdicts
from resolution.ipa.inline.summary import NO_SUMMARY, PASSED_ON, UNDESCRIBED, UNKNOWN_TARGET
from resolution.ipa.local_aliases import local_alias
from resolution.ipa.options import WpaOptions

UNREACHABLE: Final = "__builtin_unreachable"
_NORMAL_BUILTIN: Final = 3

# What an indirect call costs beyond a direct one.
INDIRECTION_SIZE: Final = 2
INDIRECTION_TIME: Final = 5
_GUESS_TENTHS: Final = 8  # how often a guessed target is taken to be right


def _drop(edges: list[Edge], edge: Edge) -> None:
    """From the newest end, where it usually is."""
    index: i64 = len(edges) - 1
    while edges[index] is not edge:
        index -= 1
    edges.pop(index)


def calls_within(node: Node) -> list[Edge]:
    """The calls that are left in a function and its inline copies, in GCC's order."""
    found: list[Edge] = []
    _gather(node, found)
    return found


def _gather(node: Node, found: list[Edge]) -> None:
    for edge in reversed(node.callees):
        if edge.inlined:
            _gather(edge.callee, found)
        else:
            found.append(edge)
    for edge in reversed(node.indirect_calls):
        found.append(edge)


def is_recursive(edge: Edge) -> bool:
    return edge.caller.outermost().original() is edge.callee.ultimate_alias_target().original()


def first_verdict(callee: Node) -> i64:
    if not callee.definition:
        return verdicts.NO_BODY
    return verdicts.REDEFINED_EXTERN_INLINE if callee.redefined_extern_inline else verdicts.NOT_CONSIDERED


def indirect_part(guess: Edge) -> Edge | None:
    for edge in guess.caller.indirect_calls:
        if edge.statement == guess.statement:
            return edge
    return None


def guesses_of(indirect: Edge) -> list[Edge]:
    return [edge for edge in indirect.caller.callees if edge.speculative and edge.statement == indirect.statement]


@final
class CallEditor:
    def __init__(self, table: SymbolTable, options: WpaOptions) -> None:
        self.table: Final = table
        self.options: Final = options
        self.removed: Final[list[Edge]] = []  # for whoever has queued edges, to clear

    def unreachable(self, user: Node) -> Node:
        node = self.table.unreachable
        if node is None or node.fate is not None:
            node = self.table.unreachable = self.table.add(Node(UNREACHABLE, True, NO_UNIT))
            model = user.original()
            node.made_from = model.made_from or model
            node.public = node.external = True
            node.builtin = _NORMAL_BUILTIN
        return node

    def make_direct(self, edge: Edge, callee: Node) -> Edge:
        """Returns the edge that now stands for the call: one of its guesses, if that was right."""
        if edge.speculative:
            for guess in guesses_of(edge):
                if guess.callee.original().ultimate_alias_target() is callee.ultimate_alias_target():
                    return self._confirm(guess, edge)
                self.drop_guess(guess)
        _drop(edge.caller.indirect_calls, edge)
        edge.caller.add_callee(edge)
        edge.is_direct = True
        edge.callee = callee
        callee.add_caller(edge)
        edge.target = UNKNOWN_TARGET
        edge.inline_failed = first_verdict(callee)
        return edge

    def _confirm(self, guess: Edge, indirect: Edge) -> Edge:
        for other in guesses_of(indirect):
            if other is not guess:
                self.drop_guess(other)
        self._end_guess(guess, guess, indirect)
        _drop(indirect.caller.indirect_calls, indirect)
        indirect.predicate = predicates.FALSE
        return guess

    def drop_guess(self, guess: Edge) -> None:
        indirect = indirect_part(guess)
        if indirect is None:
            return
        self._end_guess(guess, indirect, guess)
        _drop(guess.caller.callees, guess)
        indirect.speculative = len(guesses_of(indirect)) > 0
        self._remove(guess)

    def _end_guess(self, guess: Edge, heir: Edge, other: Edge) -> None:
        heir.count, heir.count_quality = counts.total(heir.count, heir.count_quality, other.count, other.count_quality)
        guess.speculative = False
        for reference in guess.caller.references:
            if _belongs_to(reference, guess):
                reference.drop()
        guess.caller.references = [each for each in guess.caller.references if not each.dropped]

    def _remove(self, edge: Edge) -> None:
        edge.predicate, edge.inline_failed = predicates.FALSE, verdicts.UNREACHABLE
        self.removed.append(edge)
        if edge.inlined:
            self.remove_copy(edge.callee)
        else:
            edge.callee.remove_caller(edge)

    def remove_copy(self, copy: Node) -> None:
        for edge in copy.callees:
            self._remove(edge)
        for edge in copy.indirect_calls:
            edge.predicate = predicates.FALSE
        copy.remove(Fate.UNREACHABLE)
        copy.forget_uses()

    def add_guess(self, indirect: Edge, callee: Node, rivals: i64, number: i64) -> Edge:
        if not can_be_discarded(callee, self.options):
            callee = local_alias(self.table, callee, self.options)
            summary = callee.ultimate_alias_target().summary
            if summary is not NO_SUMMARY and summary.names and callee not in summary.names:
                summary.names.append(callee)
        caller = indirect.caller
        guess = self.table.copy_call(indirect, caller, callee)
        caller.add_callee(guess)
        callee.add_caller(guess)
        guess.is_direct = guess.speculative = indirect.speculative = True
        guess.speculative_id = number
        guess.target = UNKNOWN_TARGET
        guess.inline_failed = first_verdict(callee)
        guess.size -= INDIRECTION_SIZE
        guess.time -= INDIRECTION_TIME
        if indirect.count > 0:
            guess.count = counts.times_ratio(indirect.count, _GUESS_TENTHS, 10 * rivals)
            guess.count_quality = indirect.count_quality = min(indirect.count_quality, counts.ADJUSTED)
            indirect.count -= guess.count
        reference = caller.refer_to(callee, ADDRESS)
        reference.statement, reference.speculative, reference.speculative_id = guess.statement, True, number
        callee.address_taken = callee.ultimate_alias_target().address_taken = True
        _stop_counting_uses(guess)
        return guess

    def mark_dead(self, edge: Edge) -> None:
        """The call cannot run, so its callee need not exist for its sake."""
        edge.predicate = predicates.FALSE
        if edge.speculative:
            if edge.is_direct:
                self.drop_guess(edge)
            return
        if edge.is_direct:
            edge.redirect(self.unreachable(edge.caller))
        else:
            self.make_direct(edge, self.unreachable(edge.caller))
        edge.inline_failed = verdicts.UNREACHABLE
        edge.count, edge.count_quality = 0, counts.PRECISE
        edge.size = edge.time = 0


def _belongs_to(reference: Reference, guess: Edge) -> bool:
    same_call = reference.speculative and reference.statement == guess.statement
    return same_call and reference.speculative_id == guess.speculative_id


def _stop_counting_uses(guess: Edge) -> None:
    """The arguments now go to two calls."""
    parameters = guess.caller.outermost().summary.parameters
    for argument in guess.arguments:
        if argument.address_use is not None:
            argument.address_use.uses = UNDESCRIBED
        elif argument.kind == PASSED_ON and argument.parameter < len(parameters):
            parameters[argument.parameter].uses = UNDESCRIBED
