"""Splits groups of symbols until the members of each use the same symbols, or ones that are in one group in turn.

It starts from the hope that all are alike, so that functions which call each other in a circle can be found so too.
When a group splits, its largest part stays as it was and only the users of the others are looked at again. Each symbol
thus moves a logarithmic number of times, however long the chains of calls are.
"""

from typing import Final, final

from resolution.callgraph import Node
from resolution.ipa.binding import address_can_be_compared, is_available
from resolution.ipa.icf.candidates import Candidate
from resolution.ipa.options import WpaOptions


def refine(groups: list[list[Candidate]], options: WpaOptions) -> list[list[Candidate]]:
    """Returns the groups that are left with more than one member."""
    return _Refinement(groups, options).run()


def _inlining_hints(user: Node, symbol: Node, takes_address: bool) -> int:
    """They would be lost if a use of one function became that of another."""
    if symbol.uninlinable or symbol.options.for_size or (user.options.for_size and not takes_address):
        return 0
    return 2 * int(symbol.declared_inline) + int(symbol.disregard_limits)


@final
class _Refinement:
    def __init__(self, groups: list[list[Candidate]], options: WpaOptions) -> None:
        self.options: Final = options
        self.by_node: Final = {member.node: member for group in groups for member in group}
        self.groups: Final[list[dict[Candidate, None]]] = []
        for group in groups:
            parts: dict[tuple[int, ...], list[Candidate]] = {}
            for member in group:
                parts.setdefault(self._connect(member), []).append(member)
            for part in parts.values():
                self._open_group(part)

    def _connect(self, user: Candidate) -> tuple[int, ...]:
        """Returns what no further splitting changes: the symbols for which no other will do, and where they stand."""
        fixed: list[int] = []
        for index, name in enumerate(user.symbols):
            takes_address = user.takes_address[index]
            symbol = name.ultimate_alias_target() if name.alias and is_available(name, self.options) else name
            target = self.by_node.get(symbol)
            if (
                target is None
                or (takes_address and address_can_be_compared(name))
                or not is_available(name, self.options)
            ):
                fixed.append(symbol.uid)
            else:
                fixed.append(-1 - _inlining_hints(user.node, symbol, takes_address))
                user.targets.append(target)
                target.users.append(user)
        return tuple(fixed)

    def _open_group(self, members: list[Candidate]) -> None:
        for member in members:
            member.group = len(self.groups)
        self.groups.append(dict.fromkeys(members))

    def run(self) -> list[list[Candidate]]:
        stale = {member: None for member in self.by_node.values() if member.targets}
        while stale:
            parts: dict[int, dict[tuple[int, ...], list[Candidate]]] = {}
            for member in stale:
                if len(self.groups[member.group]) > 1:
                    key = tuple([int(target.group) for target in member.targets])
                    parts.setdefault(member.group, {}).setdefault(key, []).append(member)
            stale = {}
            for group, by_key in parts.items():
                for part in self._split(self.groups[group], list(by_key.values())):
                    self._open_group(part)
                    stale.update({user: None for member in part for user in member.users})
        return [list(group) for group in self.groups if len(group) > 1]

    def _split(self, group: dict[Candidate, None], parts: list[list[Candidate]]) -> list[list[Candidate]]:
        """The members that are in none of the parts make one more. Leaves the largest, and returns the others."""
        for part in parts:
            for member in part:
                del group[member]
        largest = max(parts, key=len)
        if len(largest) <= len(group):
            return parts
        moved = [part for part in [*parts, list(group)] if part and part is not largest]
        group.clear()
        group.update(dict.fromkeys(largest))
        return moved
