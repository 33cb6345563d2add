"""Symbol families: the symbols that one source declaration gives rise to, told from GCC's and clang's names.

A constructor, say, may be two functions, their clones and a local alias. A demangler prints them all alike, so the
variant is read from the mangled name, and the demangler only confirms what a part of that name is.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable
from fnmatch import fnmatchcase
from typing import Final, NamedTuple, final

from resolution.callgraph import Node
from resolution.variants import FILE_INITIALIZATION, Demangler, Variant, plain_name, variant_of

_SHARED: Final = -1  # as the scope of a family that is not private to a unit
_THUNK_ALIAS: Final = ".LTHUNK"  # what GCC's thunks call in place of their target
_PRIVATE_SUFFIX: Final = re.compile(r"\.lto_priv\.(\d+)")


class Member(NamedTuple):
    node: Node
    variant: Variant


@final
class Family:
    def __init__(self, key: str, demangle: Demangler) -> None:
        self.key = key
        self.members: list[Member] = []
        self._demangle = demangle

    @property
    def name(self) -> str:
        """The declaration as people read it, with its parameters."""
        return self._demangle(self.key).removeprefix("typeinfo name for ")

    @property
    def nodes(self) -> list[Node]:
        return [member.node for member in self.members]

    @property
    def size(self) -> int:
        return sum([node.size for node in self.nodes if node.definition and not node.alias])

    def __repr__(self) -> str:
        return f"<family {self.name}: {', '.join([member.variant.label for member in self.members])}>"


@final
class Families:
    """The families of one program. Host and device code are two programs, although they share names."""

    def __init__(self, nodes: Iterable[Node], demangle: Demangler) -> None:
        self._demangle = demangle
        variants = {node: variant_of(node.name, node.is_function, demangle) for node in nodes}
        scopes = _Scopes(variants)
        families: dict[tuple[int, int, str], Family] = {}
        self._family_of: dict[Node, Family] = {}
        roles = {(variant.key, variant.role) for variant in variants.values() if variant.role}
        for node, variant in variants.items():
            owner = None
            if node.name.startswith(_THUNK_ALIAS) and node.alias_target() in variants:
                owner, variant = node.alias_target(), Variant("", "local alias")
            elif variant.key == FILE_INITIALIZATION and variant.role in ("initializer", "array destructor"):
                owner = _served_variable(node, variants)
            if owner is not None:
                variant = variant._replace(key=variants[owner].key)
            elif not variant.role:
                variant = _among_relatives(node, variant, roles)
            identity = scopes.identity(owner or node, variant)
            family = families.get(identity)
            if family is None:
                family = families[identity] = Family(variant.key, demangle)
            family.members.append(Member(node, variant))
            self._family_of[node] = family
        self.all: list[Family] = list(families.values())

    def of(self, node: Node) -> Family:
        return self._family_of[node]

    def find(self, query: str) -> list[Family]:
        """By any member's assembler name, by a source name with as much of its scope as is given, or by a glob."""
        exact = [family for family in self.all if self._is_called(family, query)]
        if exact or not set(query) & set("*?["):
            return exact
        return [family for family in self.all if any(fnmatchcase(name, query) for name in _spellings(family))]

    def _is_called(self, family: Family, query: str) -> bool:
        if any(member.node.name == query for member in family.members):
            return True
        words = re.findall(r"\w+", query)
        if words and words[-1] not in family.name:  # spares most names the work of being taken apart
            return False
        names = (family.name, plain_name(family.name), plain_name(family.name, keep_templates=True))
        return any(name == query or name.endswith("::" + query) for name in names)

    def group(self, nodes: Iterable[Node]) -> dict[Family, list[Node]]:
        """For reports: some of the program's nodes, by family."""
        groups: dict[Family, list[Node]] = {}
        for node in nodes:
            groups.setdefault(self.of(node), []).append(node)
        return groups


def _spellings(family: Family) -> list[str]:
    return [family.name, plain_name(family.name), *[node.name for node in family.nodes]]


@final
class _Scopes:
    """Tells apart static symbols of one name. A clone is static too, but belongs with the public function."""

    def __init__(self, variants: dict[Node, Variant]) -> None:
        originals = [node for node, variant in variants.items() if not variant.clones]
        uses = Counter([node.name for node in originals])
        self._private = {
            (node.unit, variants[node].key) for node in originals if not node.public and uses[node.name] > 1
        }
        # In an LTRANS file the units are gone, and such symbols have been numbered instead.
        numbered = {
            (variant.key, variant.clones)
            for variant in variants.values()
            if len(variant.clones) == 1 and variant.clones[0].startswith("lto_priv")
        }
        self._numbers = Counter([key for key, _ in numbered])

    def identity(self, node: Node, variant: Variant) -> tuple[int, int, str]:
        is_private = variant.key == FILE_INITIALIZATION or (node.unit, variant.key) in self._private
        number = _PRIVATE_SUFFIX.search(node.name) if self._numbers[variant.key] > 1 else None
        return node.unit if is_private else _SHARED, _SHARED if number is None else int(number[1]), variant.key


def _among_relatives(node: Node, variant: Variant, roles: set[tuple[str, str]]) -> Variant:
    """A plain name means more if its family has a host stub or a resolver."""
    if (variant.key, "host stub") in roles:
        return variant._replace(role="kernel" if node.is_function else "kernel handle")
    if (variant.key, "resolver") not in roles:
        return variant
    return variant._replace(role="version", detail="default") if node.has_body() else variant._replace(role="ifunc")


def _served_variable(stub: Node, variants: dict[Node, Variant]) -> Node | None:
    """A numbered stub does not name its variable, so it is taken to be the only one that the stub can change."""
    found: dict[str, Node] = {}
    for reference in stub.references:
        target = reference.referred
        variant = variants.get(target)
        is_plain = variant is not None and not variant.role and target.name != "__dso_handle"
        if is_plain and target.definition and not target.is_function and not target.readonly:
            found[target.name] = target
    return next(iter(found.values())) if len(found) == 1 else None


class Bond(NamedTuple):
    """Two symbols that no partitioner may part."""

    rule: str
    node: Node
    other: Node


def bonds(nodes: Iterable[Node]) -> list[Bond]:
    """The hard rules: wherever `node` is defined, `other` must be too. The rest of a family is free to go apart."""
    found: list[Bond] = []
    for node in nodes:
        if not node.definition or node.external or node.inlined_to is not None:
            continue
        if node.alias and not node.transparent_alias and not node.weakref:
            found.append(Bond("ifunc" if node.is_ifunc() else "alias", node, node.alias_target()))
        if node.thunk and node.callees:
            found.append(Bond("thunk", node, node.callees[0].callee))
        found += [Bond("comdat group", node, member) for member in node.same_comdat_group or [] if member is not node]
    return [bond for bond in found if bond.other.definition and not bond.other.external]


def broken_bonds(partitions: Iterable[list[Node]]) -> list[Bond]:
    """Given the members of each partition."""
    broken: list[Bond] = []
    for members in partitions:
        here = set(members)
        broken += [bond for bond in bonds(members) if bond.other not in here]
    return broken
