"""The figures of a link, for the summary, the statistics and the report."""

from ldplugin.result import Link
from resolution.callgraph import Fate, SymbolTable
from resolution.symbols import Resolution


def resolution_counts(link: Link) -> dict[Resolution, int]:
    counts = [0] * len(Resolution)
    for file in link.resolved.ir_files:
        for answer in file.answers:
            counts[answer] += 1
    return {resolution: counts[resolution] for resolution in Resolution if counts[resolution]}


def counts_of(link: Link) -> dict[str, int]:
    counts = link.resolved.counts
    if link.program is not None:
        trees = link.program.merger.counts
        counts |= {
            "units": len(link.program.units),
            "unshared_trees_read": trees.unshared_trees,
            "sccs_read": trees.sccs,
            "trees_read": trees.unshared_trees + trees.scc_trees,
            "sccs_merged": trees.merged_sccs,
            "trees_merged": trees.merged_trees,
            "types_merged": trees.merged_types,
        }
        counts |= _node_counts(link.program.table)
    if link.plan is not None:
        counts["partitions"] = len(link.plan.partitions)
        counts["promoted"] = len([node for node in link.plan.promotion.promoted if node.is_real_symbol()])
    return counts


def _node_counts(table: SymbolTable) -> dict[str, int]:
    read = merged = removed = functions = variables = local = calls = references = 0
    for node in table.every_node:
        read += node.origin is not None
        if node.fate is Fate.MERGED:
            merged += 1
        elif not node.definition or node.external or not node.is_real_symbol():
            pass
        elif node.fate is not None:
            removed += 1
        else:
            functions += node.is_function
            variables += not node.is_function
            local += not node.externally_visible
        if node.fate is None:
            calls += len(node.callees) + len(node.indirect_calls)
            references += len(node.references)
    return {
        "nodes_read": read,
        "nodes_merged": merged,
        "definitions_removed": removed,
        "functions": functions,
        "variables": variables,
        "local_definitions": local,
        "calls": calls,
        "references": references,
    }
