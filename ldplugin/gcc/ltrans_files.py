"""Writes the LTRANS files of a plan, and the list of them that GCC's `lto-wrapper` reads."""

import os
from typing import TYPE_CHECKING

from ldplugin.gcc.ltrans import LtransWriter
from ldplugin.result import Link
from ldplugin.staging import Staging
from ldplugin.workers import share_out

if TYPE_CHECKING:
    from ldplugin.outputs import OutputNames


def write_ltrans_files(link: Link, names: "OutputNames", staging: Staging, jobs: int) -> list[str]:
    assert link.program is not None and link.plan is not None
    partitions = link.plan.partitions
    writer = LtransWriter(link.program, link.plan)
    paths = [names.ltrans(partition.index) for partition in partitions]
    for path in paths:
        staging.stage(path)

    def write_one(index: int) -> None:
        staging.write(paths[index], writer.build(partitions[index]))

    share_out(write_one, [len(partition.members) + len(partition.boundary) for partition in partitions], jobs)
    here = "" if os.path.dirname(names.base) else "./"
    lines = [f"{partition.size}\n{here}{path}\n" for partition, path in zip(partitions, paths, strict=True)]
    staging.write(names.ltrans_list, [os.fsencode("".join(lines))])
    return paths
