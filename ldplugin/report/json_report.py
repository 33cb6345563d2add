"""`out.json`. It holds no times and no paths but the user's own, so one link always gives the same bytes."""

import json
from collections.abc import Iterator
from typing import Final

from ldplugin.report.counts import counts_of
from ldplugin.report.fidelity import fidelity_of, remarks_of
from ldplugin.result import Link

FORMAT: Final = 1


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
        "remarks": remarks_of(link),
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


def format_report(link: Link) -> Iterator[bytes]:
    """In pieces. For C++ it is megabytes, and each piece is made in the memory that the last one left."""
    for number, (key, value) in enumerate(report_of(link).items()):
        yield f'{", " if number else "{"}"{key}": '.encode()
        if key == "partitions" and isinstance(value, list):
            yield b"["
            yield from (f"{', ' if index else ''}{json.dumps(part)}".encode() for index, part in enumerate(value))
            yield b"]"
        else:
            yield json.dumps(value).encode()
    yield b"}\n"
