"""Whether the partitions can keep several processors busy."""

from __future__ import annotations

from typing import Final

from resolution.callgraph import Node
from resolution.checks.subject import Subject, listing
from resolution.diagnostics import Severity
from resolution.partition.boundary import Partition

_LONG_BUILD: Final = 100_000  # instructions; below this, how the jobs run is a matter of seconds
_LEAST_SHARE: Final = 0.2
_TIMES_THE_MINIMUM: Final = 5.0  # of lto-min-partition, the size that is not thought worth a job of its own
_TIMES_THE_OTHERS: Final = 4


def check_balance(subject: Subject, min_size: int, is_serial: bool) -> None:
    if subject.plan is None or subject.graph is None or subject.graph.options.incremental:
        return
    partitions = subject.plan.partitions
    sizes = [int(partition.size) for partition in partitions]
    total, most = sum(sizes), max(sizes)
    if subject.algorithm in ("one", "none"):
        dominates = total >= _LONG_BUILD
    else:
        others = (total - most) / max(len(partitions) - 1, 1)
        dominates = most > max(_TIMES_THE_MINIMUM * min_size, _LEAST_SHARE * total, _TIMES_THE_OTHERS * others)
    if dominates:
        _report_dominant(subject, partitions[sizes.index(most)], total)
    elif is_serial and total >= _LONG_BUILD and len(partitions) > 1:
        message = (
            f"the {len(partitions)} partitions are compiled one by one; more jobs can make that up to "
            f"{total / most:.0f} times as fast; link with -flto=auto"
        )
        subject.report("serial-build", Severity.NOTE, message, [], [])


def _report_dominant(subject: Subject, partition: Partition, total: int) -> None:
    sizes: dict[Node, int] = {}
    for node in partition.members:
        outer = node.outermost()
        sizes[outer] = sizes.get(outer, 0) + node.size
    heaviest = max(sizes, key=lambda node: sizes[node])
    work = int(partition.size)
    size = min(sizes[heaviest], work)
    lead = f"partition {partition.index} is {work / total:.0%} of the work"
    lead += f" ({work:,} of {total:,} instructions)"
    limit = f"can make the build at most {total / work:.2f} times as fast"
    if 2 * size > work:
        inlined = [node.name for node in partition.members if node.inlined_to is heaviest]
        cure = "split the function in the source"
        if 2 * heaviest.size < size:
            cure = f"most of it is inlined ({listing([subject.quote(name) for name in inlined])}); mark that noinline"
        message = (
            f"{lead}, and {subject.describe(heaviest)} alone is {size / total:.0%}; a function is never split, so more "
            f"jobs or partitions cannot help much: jobs {limit}; {cure}"
        )
        subject.report("dominant-partition", Severity.NOTE, message, [heaviest.name], [subject.file_of(heaviest)])
        return
    files = [subject.file_of(node) for node in sorted(sizes, key=lambda node: -sizes[node])]
    cure = "raise --param lto-partitions" if subject.algorithm == "balanced" else "use -flto-partition=balanced"
    if subject.algorithm == "balanced" and heaviest.no_reorder:
        cure = "code that must stay in order, as at -O0, is not balanced; use -flto-partition=1to1"
    message = f"{lead}, from {listing(files)}; more jobs {limit}, but more partitions would help; {cure}"
    subject.report("dominant-partition", Severity.NOTE, message, [], files)
