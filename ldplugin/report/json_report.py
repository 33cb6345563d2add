"""`out.json`. It holds no times and no paths but the user's own, so one link always gives the same bytes."""

import json
from typing import Final, NamedTuple

from ldplugin.report.counts import counts_of
from ldplugin.result import Link

FORMAT: Final = 1


class Fidelity(NamedTuple):
    known_to_equal_gcc: bool
    statement: str
    departures: list[str]


def report_of(link: Link) -> dict[str, object]:
    plan, partitioning = link.plan, link.partitioning
    fidelity = fidelity_of(link)
    report: dict[str, object] = {
        "format": FORMAT,
        "output": link.command.output,
        "linker": link.command.linker,
        "gcc": link.program.release.major if link.program else None,
        "partitioning": None,
        "fidelity": fidelity and fidelity._asdict(),
        "partitions": [],
        "promoted": [],
        "imported": link.resolved.imported,
        "remarks": link.remarks,
        "diagnostics": [diagnostic._asdict() for diagnostic in link.diagnostics],
        "counts": counts_of(link),
    }
    if plan is not None and partitioning is not None:
        report["partitioning"] = {"algorithm": partitioning.algorithm, **partitioning.parameters._asdict()}
        report["partitions"] = [
            {"size": part.size, "symbols": plan.names(part.members), "boundary": plan.names(part.boundary)}
            for part in plan.partitions
        ]
        report["promoted"] = plan.names([node for node in plan.promotion.promoted if node.is_real_symbol()])
    return report


def fidelity_of(link: Link) -> Fidelity | None:
    """Whether the plan is known to be the one that GCC would make."""
    if link.program is None or link.graph is None or link.partitioning is None:
        return None
    from ldplugin.report.inlining import fidelity

    table, algorithm = link.graph.table, link.partitioning.algorithm
    departures = list(table.departures) if table is link.program.table else []
    if algorithm in ("mincut", "custom"):
        known, statement = False, f"this plan is not GCC's, which has no {algorithm} partitioner"
    elif table is link.program.table:
        known, statement = not departures, fidelity(table)
    elif link.real_ltrans is not None:
        known, statement = True, "this plan is GCC's: its own WPA made it"
    else:
        known, statement = False, "this plan is a what-if on the graph of GCC's own WPA"
    return Fidelity(known, statement, departures)


def format_report(link: Link) -> bytes:
    return json.dumps(report_of(link)).encode() + b"\n"
