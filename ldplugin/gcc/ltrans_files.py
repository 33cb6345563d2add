"""Writes the LTRANS files of a plan, and the list of them that GCC's `lto-wrapper` reads."""

import os
from collections.abc import Callable

from ldplugin.gcc.ltrans import LtransWriter
from ldplugin.output_names import OutputNames
from ldplugin.result import Link
from ldplugin.staging import Staging
from ldplugin.workers import Workers


def write_ltrans_files(
    link: Link, names: OutputNames, staging: Staging, jobs: int, meanwhile: Callable[[], None]
) -> list[str]:
    """`meanwhile` is other work, for this process to do while the workers begin."""
    assert link.plan is not None
    partitions = link.plan.partitions
    paths = [names.ltrans(partition.index) for partition in partitions]
    for path in paths:
        staging.stage(path)
    if link.real_ltrans is not None:
        for path, contents in zip(paths, link.real_ltrans, strict=True):
            staging.write(path, [contents])
    else:
        assert link.program is not None
        writer = LtransWriter(link.program, link.plan)
        weights = [len(partition.members) + len(partition.boundary) for partition in partitions]
        with Workers(jobs) as workers:
            workers.share_out(lambda at: staging.write(paths[at], writer.build(partitions[at])), weights, meanwhile)
    here = "" if os.path.dirname(names.base) else "./"
    lines = [f"{partition.size}\n{here}{path}\n" for partition, path in zip(partitions, paths, strict=True)]
    staging.write(names.ltrans_list, [os.fsencode("".join(lines))])
    return paths
