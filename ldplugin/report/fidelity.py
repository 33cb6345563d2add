"""How far a plan can be taken for GCC's."""

from typing import NamedTuple

from ldplugin.result import Link


class Fidelity(NamedTuple):
    known_to_equal_gcc: bool
    statement: str
    departures: list[str]


def remarks_of(link: Link) -> list[str]:
    """What to know about how far the plan can be trusted."""
    fidelity = fidelity_of(link)
    return link.remarks if fidelity is None else [*link.remarks, fidelity.statement]


def fidelity_of(link: Link) -> Fidelity | None:
    """Whether the plan is known to be the one that GCC would make."""
    if link.program is None or link.graph is None or link.partitioning is None:
        return None
    table, algorithm = link.graph.table, link.partitioning.algorithm
    departures = list(table.departures) if table is link.program.table else []
    if algorithm in ("mincut", "custom"):
        known, statement = False, f"this plan is not GCC's, which has no {algorithm} partitioner"
    elif table is link.program.table:
        known, statement = not departures, _statement(departures)
    elif link.real_ltrans is not None:
        known, statement = True, "this plan is GCC's: its own WPA made it"
    else:
        known, statement = False, "this plan is a what-if on the graph of GCC's own WPA"
    return Fidelity(known, statement, departures)


def _statement(departures: list[str]) -> str:
    if not departures:
        return "this plan is GCC's: its objects ask for no pass that ltolink does not model"
    return f"this plan may differ from GCC's, which --wpa=gcc gives. Not modelled: {'; '.join(departures)}"
