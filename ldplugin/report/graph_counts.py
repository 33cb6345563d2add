"""The figures of a callgraph."""

from resolution.callgraph import Fate, SymbolTable


def graph_counts(table: SymbolTable) -> dict[str, int]:
    read = merged = folded = removed = inlined = copies = functions = variables = local = calls = references = 0
    for node in table.every_node:
        if node.inlined_to is None:
            read += node.origin is not None
            folded += node.folded_into is not None
        if node.fate is Fate.MERGED:
            merged += 1
        elif node.inlined_to is not None:
            copies += node.fate is None
        elif node.fate is Fate.INLINED:
            inlined += not node.external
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
        "symbols_folded": folded,
        "definitions_removed": removed,
        "functions_inlined_away": inlined,
        "inline_copies": copies,
        "functions": functions,
        "variables": variables,
        "local_definitions": local,
        "calls": calls,
        "references": references,
    }
