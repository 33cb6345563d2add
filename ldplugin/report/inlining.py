"""What the inliner did with a function."""

from collections import Counter
from collections.abc import Callable
from functools import lru_cache

from ldplugin.demangle import demangle
from ldplugin.report.text import plural
from ldplugin.result import Link
from resolution.callgraph import Node, SymbolTable
from resolution.diagnostics import some
from resolution.ipa.inline.verdicts import NOT_CONSIDERED, VERDICTS

_CALLERS_NAMED = 4


@lru_cache(maxsize=1)
def _copies(table: SymbolTable) -> dict[tuple[str, int], list[Node]]:
    found: dict[tuple[str, int], list[Node]] = {}
    for node in table.nodes:
        if node.inlined_to is not None:
            found.setdefault((node.name, node.unit), []).append(node)
    return found


def _callers(callers: list[Node], spell: Callable[[str], str]) -> str:
    """The most frequent first."""
    counted = Counter(caller.outermost() for caller in callers).most_common()
    names = [spell(node.name) + (f" ({count} times)" if count > 1 else "") for node, count in counted[:_CALLERS_NAMED]]
    return some(names + [""] * (len(counted) - len(names)), _CALLERS_NAMED)


def explain_inlining(link: Link, node: Node, spell: Callable[[str], str] = demangle) -> list[str]:
    """A line for where the function was inlined, and one for each reason why other calls to it were not."""
    function = node.ultimate_alias_target()
    if link.graph is None or not function.is_function or not (function.definition or function.body_removed):
        return []
    copies = _copies(link.graph.table).get((function.name, function.unit), [])
    lines = [f"inlined at {plural(len(copies), 'call')}, into {_callers(copies, spell)}"] if copies else []
    stopped: dict[int, list[Node]] = {}
    for name in function.with_aliases() if function.fate is None and function.inlined_to is None else []:
        for edge in name.callers:
            stopped.setdefault(edge.inline_failed, []).append(edge.caller)
    for verdict, callers in stopped.items():
        if verdict != NOT_CONSIDERED:
            where = f"{plural(len(callers), 'call')}, in {_callers(callers, spell)}"
            lines.append(f"not inlined at {where}: {VERDICTS[verdict].text}")
    return lines
