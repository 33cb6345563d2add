"""One prevailing node per symbol.

Each unit brings its own node for every symbol that it defines or uses. `choose_prevailing` needs only the nodes, so a
reader can call it before it reads any calls, and skip those of the bodies that lost. `merge_symbols` then redirects
what is left.
"""

from typing import Final

from mypy_extensions import i64

from resolution.callgraph import (
    INITIALIZER_IN_BODY,
    NO_INITIALIZER,
    TLS_EMULATED,
    TLS_GLOBAL_DYNAMIC,
    TLS_INITIAL_EXEC,
    TLS_LOCAL_DYNAMIC,
    Fate,
    Node,
    SymbolTable,
    uid_of,
)
from resolution.diagnostics import Diagnostic, Severity
from resolution.ipa.binding import binds_to_current_def, is_available, prevails
from resolution.ipa.options import WpaOptions
from resolution.symbols import Resolution

_TLS_MODELS: Final = (
    "not thread-local",
    "emulated",
    "global-dynamic",
    "local-dynamic",
    "initial-exec",
    "local-exec",
    "unknown",
    "unknown",
)
_DEFINED_ELSEWHERE: Final = (
    Resolution.PREEMPTED_REG,
    Resolution.RESOLVED_IR,
    Resolution.RESOLVED_EXEC,
    Resolution.RESOLVED_DYN,
)


def choose_prevailing(table: SymbolTable, unit_names: list[str]) -> list[Diagnostic]:
    """Sets `prevailing` on every node that gives way to another. Returns the clashes that GCC would refuse."""
    firsts: dict[str, Node] = {}
    contests: dict[Node, list[Node]] = {}
    for node in table.nodes:
        if (node.public or node.external) and node.is_real_symbol():
            # The assembler name of a register variable is that of its register, which unrelated variables may share.
            first = firsts.setdefault(f"{node.name}/{node.decl_uid}" if node.hard_register else node.name, node)
            if first is not node:
                contests.setdefault(first, [first]).append(node)
    diagnostics: list[Diagnostic] = []
    for first in sorted(contests, key=uid_of):
        _settle(contests[first], unit_names, diagnostics)
    return diagnostics


def _winner(rivals: list[Node]) -> Node:
    for node in rivals:
        if prevails(node):
            return node
    # The linker chose none of ours, or never saw the symbol, as with most builtins.
    definitions = [node for node in rivals if node.definition and not node.external]
    for node in definitions:
        if not (node.comdat or node.comdat_group or node.weak or node.common):
            return node
    if definitions:
        return max(definitions, key=_fullness)
    if rivals[0].is_function:
        for node in rivals:
            if not node.builtin:
                return node
        return rivals[0]
    for node in rivals:
        if node.byte_size:  # its type is complete
            return node
    return rivals[0]


def _fullness(node: Node) -> tuple[int, bool]:
    return node.byte_size, node.initializer not in (NO_INITIALIZER, INITIALIZER_IN_BODY)


def _interchangeable(one: Node, other: Node) -> bool:
    """Whether code compiled against one decl means the same with the other."""
    if one.builtin != other.builtin:
        return False
    mine, theirs = one.attributes, other.attributes
    return mine is theirs or (
        mine.get("error") == theirs.get("error")
        and mine.get("warning") == theirs.get("warning")
        and ("noreturn" in mine) == ("noreturn" in theirs)
    )


def _settle(rivals: list[Node], unit_names: list[str], diagnostics: list[Diagnostic]) -> None:
    winner = _winner(rivals)
    survivors = [winner]
    for node in rivals:
        if node is winner:
            continue
        clash = _clash(winner, node)
        if clash is not None:
            code, one, other = clash
            files = unit_names[winner.unit], unit_names[node.unit]
            message = f"'{node.name}' is {one} in {files[0]}, but {other} in {files[1]}"
            diagnostics.append(Diagnostic(code, Severity.ERROR, message, (node.name,), files))
            continue
        for survivor in survivors:
            if _interchangeable(survivor, node):
                _absorb(survivor, node)
                break
        else:
            # It keeps its decl, as a transparent alias of the winner.
            survivors.append(node)
            node.prevailing = winner
            winner.addressable = winner.addressable or node.addressable


def _clash(winner: Node, node: Node) -> tuple[str, str, str] | None:
    if winner.is_function != node.is_function:
        kinds = ("a function", "a variable") if winner.is_function else ("a variable", "a function")
        return "kind-mismatch", kinds[0], kinds[1]
    low, high = min(winner.tls_model, node.tls_model), max(winner.tls_model, node.tls_model)
    if low != high and (low <= TLS_EMULATED or (low, high) == (TLS_GLOBAL_DYNAMIC, TLS_LOCAL_DYNAMIC)):
        return "tls-mismatch", _describe_tls(winner.tls_model), _describe_tls(node.tls_model)
    return None


def _describe_tls(model: i64) -> str:
    return f"thread-local ({_TLS_MODELS[model]})" if model else _TLS_MODELS[model]


def _absorb(survivor: Node, node: Node) -> None:
    node.remove(Fate.MERGED)
    node.prevailing = survivor
    survivor.force_output = survivor.force_output or node.force_output
    survivor.forced_by_abi = survivor.forced_by_abi or node.forced_by_abi
    survivor.address_taken = survivor.address_taken or node.address_taken
    survivor.addressable = survivor.addressable or node.addressable
    survivor.ref_by_asm = survivor.ref_by_asm or node.ref_by_asm
    survivor.must_remain_in_tu_name = survivor.must_remain_in_tu_name or node.must_remain_in_tu_name
    survivor.must_remain_in_tu_body = survivor.must_remain_in_tu_body or node.must_remain_in_tu_body
    if survivor.definition and node.definition and survivor.comdat and node.comdat:
        survivor.merged_comdat = survivor.in_many_units = True
    elif survivor.definition and (node.definition or node.body_removed) and node.declared_inline and node.external:
        survivor.in_many_units = True
    if node.tls_model >= TLS_INITIAL_EXEC:
        survivor.tls_model = max(survivor.tls_model, node.tls_model)


def survivor_of(node: Node) -> Node:
    prevailing = node.prevailing
    return prevailing if prevailing is not None and node.fate is not None else node


def merge_symbols(table: SymbolTable, options: WpaOptions) -> list[Diagnostic]:
    """Drops the nodes that lost, and points their uses at the winners. Returns errors after which nothing can go on."""
    table.sweep()
    for node in table.nodes:
        for edge in node.callees:
            edge.callee.add_caller(edge)
        for reference in node.references:
            reference.referred = survivor_of(reference.referred)
            reference.referred.add_referrer(reference)
    for node in table.every_node:
        if node.fate is not None and node.callers:
            survivor_of(node).take_callers_of(node)
    cycle = alias_cycle(table.nodes)  # weak aliases of each other's targets can close one across units
    if cycle:
        names = tuple([node.name for node in cycle])
        return [Diagnostic("alias-cycle", Severity.ERROR, f"'{names[-1]}' is an alias of itself", names[:-1])]
    for node in table.nodes:
        winner = node.prevailing
        if winner is not None:
            node.body_removed = node.weakref = False
            node.initializer = INITIALIZER_IN_BODY
            node.make_alias_of(winner, transparent=True)
    _resolve_weakrefs(table)
    for node in table.nodes:
        if node.address_taken:
            node.ultimate_alias_target().address_taken = True
        if node.analyzed and not node.external and node.resolution in _DEFINED_ELSEWHERE:
            _make_external(node, options)
    table.sweep()
    return []


def _forwards_to(node: Node) -> Node:
    if node.prevailing is not None:
        return node.prevailing
    return node.callees[0].callee if node.thunk and node.callees else node.alias_target()


def alias_cycle(nodes: list[Node]) -> list[Node]:
    """A path of aliases and thunks that ends in a node which it has met before. Empty if there is none."""
    sound: set[Node] = set()
    for start in nodes:
        if start.alias or start.thunk:
            path: dict[Node, None] = {}
            node = start
            while node not in sound and (node.references if node.alias else node.thunk and node.callees):
                if node in path:
                    return [*path, node]
                path[node] = None
                node = _forwards_to(node)
            sound.update(path)
    return []


def _resolve_weakrefs(table: SymbolTable) -> None:
    """A weakref to another unit's symbol names it only in an attribute."""
    loose = [node for node in table.nodes if node.weakref and not node.analyzed]
    if not loose:
        return
    targets = {node.name: node for node in table.nodes if (node.public or node.external) and node.is_real_symbol()}
    for node in loose:
        target = targets.get(node.attributes.get("alias", ""))
        if target is not None and target.is_function == node.is_function and target.ultimate_alias_target() is not node:
            node.make_alias_of(target, transparent=True)


def _make_external(node: Node, options: WpaOptions) -> None:
    """The definition lost to one outside the IR. Its body stays for inlining only if both must behave alike."""
    if node.alias:
        keep = node.weakref or node.transparent_alias or not binds_to_current_def(node.alias_target(), options)
    else:
        keep = is_available(node, options)
    node.external = True
    if not keep:
        node.definition = node.analyzed = node.alias = node.thunk = False
        node.body_removed = True
        node.initializer = INITIALIZER_IN_BODY
        node.remove_uses()
