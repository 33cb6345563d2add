"""What inlining every call to a function would do to the size of the program."""

from typing import Final, final

from mypy_extensions import i64

from resolution.callgraph import UNLIKELY_EXECUTED, Edge, Node
from resolution.ipa.binding import root_reason
from resolution.ipa.calls import is_recursive
from resolution.ipa.inline import verdicts
from resolution.ipa.inline.estimates import Estimator

_QUICK_LOOK: Final = 10  # calls that are bounded from below before all are estimated


def counts_as_program(node: Node) -> bool:
    """Whether its size counts towards --param inline-unit-growth."""
    return not node.external and not node.options.for_size and node.frequency != UNLIKELY_EXECUTED


def call_count(node: Node) -> i64:
    """Of the calls to a function, by any of its names."""
    count: i64 = 0
    for name in node.summary.names:
        count += len(name.callers)
    return count


def _vanishes_with_its_calls(node: Node) -> bool:
    group = node.same_comdat_group
    if group is None or not node.externally_visible:
        if node.address_taken:
            return False
        for name in node.summary.names:  # noqa: SIM110
            if root_reason(name):
                return False
        return True
    for member in group:
        users = [reference.referring for reference in member.referring]
        if member.ultimate_alias_target() is not node:
            users += [edge.caller.outermost() for edge in member.callers]
        if (root_reason(member) and not member.alias) or any(user.comdat_group != node.comdat_group for user in users):
            return False
    return True


def _saving(node: Node) -> i64:
    """From no longer needing the function itself."""
    return node.size if not node.external and _vanishes_with_its_calls(node) else i64(0)


def _stays(edge: Edge) -> bool:
    return verdicts.is_final(edge.inline_failed) or not edge.caller.options.level


@final
class Growth:
    def __init__(self, estimator: Estimator) -> None:
        self._estimator: Final = estimator

    def of_program(self, node: Node) -> i64:
        growth: i64 = 0
        recursive = needed = False
        for name in node.summary.names:
            for edge in name.callers:
                if _stays(edge):
                    needed = True
                elif is_recursive(edge):
                    recursive = True
                else:
                    growth += self._estimator.growth(edge)
                    if not node.summary.inlinable:  # the answer is not used, but the table of its calls now exists
                        return growth
        if recursive:
            return max(growth, node.size)
        return growth if needed else growth - _saving(node)

    def is_positive(self, node: Node, known: Edge | None, known_growth: i64) -> bool:
        """It stops once the calls so far outweigh the saving, even if later ones would shrink their callers."""
        saving = _saving(node)
        if (saving <= 0 and known_growth > 0) or self._is_plainly_positive(node, known, known_growth, saving):
            return True
        growth: i64 = 0
        for name in node.summary.names:
            for edge in reversed(name.callers):
                if _stays(edge) or is_recursive(edge):
                    return True
                growth += self._estimator.growth(edge)
                if growth > saving:
                    return True
        return False

    def _is_plainly_positive(self, node: Node, known: Edge | None, growth: i64, saving: i64) -> bool:
        """GCC's shortcut. For a call with an estimate it adds the copy's whole size, so it errs towards yes."""
        guesses: i64 = 0
        for name in node.summary.names:
            if name is not node and name.fate is None and root_reason(name):
                return True
            for edge in reversed(name.callers):
                if edge is known:
                    continue
                if verdicts.is_final(edge.inline_failed):
                    return True
                if edge.estimated and self._estimator.keeps_estimates:
                    growth += edge.inlined_size
                else:
                    growth += node.summary.min_size - edge.size
                    guesses += 1
                    if guesses >= (_QUICK_LOOK if name is node else _QUICK_LOOK + 1):
                        return False
                if growth > saving:
                    return True
        return False
