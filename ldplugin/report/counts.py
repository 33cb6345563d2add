"""The figures of a link, for the summary, the statistics and the report."""

from ldplugin.result import Link
from resolution.symbols import Resolution


def resolution_counts(link: Link) -> dict[Resolution, int]:
    counts = [0] * len(Resolution)
    for answers in (link.resolved.preview or link.resolved.resolver).answers.values():
        for answer in answers:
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
    if link.bitcode is not None and link.graph is not None:
        from ldplugin.llvm.front_end import program_of

        structs = program_of(link).structs
        read = sum(len(struct.copies) for struct in structs)
        counts |= {"structs_read": read, "structs_merged": read - len(structs)}
    if link.graph is not None:
        from ldplugin.report.graph_counts import graph_counts

        link.graph_counts = link.graph_counts or graph_counts(link.graph.table)
        counts |= link.graph_counts
    if link.plan is not None:
        counts["partitions"] = len(link.plan.partitions)
        counts["promoted"] = len([node for node in link.plan.promotion.promoted if node.is_real_symbol()])
    return counts
