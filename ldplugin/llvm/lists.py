"""The files that are written for LLVM input, in place of GCC's LTRANS files."""

import os
from collections.abc import Iterator

from ldplugin.llvm.front_end import program_of
from ldplugin.llvm.resolutions import resolution_lines
from ldplugin.output_names import OutputNames
from ldplugin.result import Link
from ldplugin.staging import Staging
from resolution.callgraph import Node
from resolution.graph import Graph


def write_resolutions(link: Link, names: OutputNames, staging: Staging) -> str:
    program = program_of(link)
    staging.write(names.llvm_resolutions, map(os.fsencode, resolution_lines(program.files, program.flags)))
    return names.llvm_resolutions


def write_imports(link: Link, names: OutputNames, staging: Staging) -> list[str]:
    program = program_of(link)
    if not program.imports:
        return []
    lines = ["\t".join(record.values()) + "\n" for record in program.import_records()]
    staging.write(names.imports, [os.fsencode("".join(lines))])
    return [names.imports]


def write_partition_lists(link: Link, names: OutputNames, staging: Staging) -> list[str]:
    assert link.plan is not None and link.graph is not None
    paths = [names.partition_list(partition.index) for partition in link.plan.partitions]
    for path, partition in zip(paths, link.plan.partitions, strict=True):
        lines = [*_lines("define", partition.members, link.graph), *_lines("import", partition.boundary, link.graph)]
        staging.write(path, [os.fsencode("".join(lines))])
    return paths


def _lines(verb: str, nodes: list[Node], graph: Graph) -> Iterator[str]:
    """With the names that the IR has, so the file tells locals apart."""
    return (f"{verb}\t{node.name}\t{graph.file_of(node) if node.definition else ''}\n" for node in nodes)
