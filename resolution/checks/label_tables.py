"""A table of label addresses must be assembled with its function, but GCC's partitioners do not know that."""

from resolution.callgraph import Node
from resolution.diagnostics import Diagnostic, Severity
from resolution.partition.plan import Plan


def split_label_tables(plan: Plan, unit_names: list[str]) -> list[Diagnostic]:
    found: list[Diagnostic] = []
    for partition in plan.partitions:
        for table in partition.members:
            owner = table.label_owner
            if owner is not None and owner not in partition.members:
                found.append(_split(table, owner, unit_names[table.unit]))
    return found


def _split(table: Node, owner: Node, file: str) -> Diagnostic:
    message = (
        f"'{table.name}' in {file} holds addresses of labels in '{owner.name}', but is in another partition, so the "
        "link will fail on undefined .L symbols; use -flto-partition=balanced or 1to1"
    )
    return Diagnostic("label-table-split", Severity.WARNING, message, (table.name, owner.name), (file,))
