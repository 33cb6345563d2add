"""The door for partition functions, and what-ifs: another plan for a link that is already analysed."""

from collections.abc import Mapping
from copy import copy
from typing import TYPE_CHECKING

from ldplugin import driver
from ldplugin.collector import collector_paused
from ldplugin.errors import UsageError
from ldplugin.result import Link, Timings
from resolution.partition.parameters import PARAMETER_NAMES, Parameters

if TYPE_CHECKING:
    from resolution.partition.custom import PartitionFunction
    from resolution.partition.members import Group, Placement
    from resolution.partition.plan import Partitioner


class AssignmentError(UsageError):
    """A partition function's answer breaks a hard rule."""


def partitioner_for(link: Link, choice: "str | PartitionFunction | None") -> "str | Partitioner | None":
    """What the passes are to run for the user's choice."""
    if choice == "mincut":
        from importlib.util import find_spec

        if find_spec("pymetis") is None:
            raise UsageError("mincut needs METIS: pip install 'ltolink[mincut]'")
    if not callable(choice):
        return choice

    def ask(placement: "Placement", parameters: Parameters) -> "list[Group]":
        from resolution.partition.custom import BadAssignment, ClusterGraph

        graph = ClusterGraph(placement, parameters, link.graph.unit_names if link.graph else [])
        assignment = choice(graph)
        try:
            return graph.place(assignment)
        except BadAssignment as error:
            raise AssignmentError(f"partitioner {getattr(choice, '__name__', 'function')}: {error}") from None

    return ask


def repartition(link: Link, choice: "str | PartitionFunction | None", params: Mapping[str, int]) -> Link:
    """A link that shares all but its plan with `link`, and is yet to be checked. What is not given stays as it was."""
    from ldplugin.api import check_params

    check_params(params)
    if link.graph is None or link.partitioning is None:
        raise UsageError("the link has no callgraph to partition: it has errors, or no input holds LTO bytecode")
    other = copy(link)
    other.timings, other.diagnostics = Timings(), list(link.before_plan)
    other.real_ltrans = None
    other.choice = choice or link.choice or link.partitioning.algorithm
    current = link.partitioning.parameters._asdict()
    values = {name: current[field] for name, field in PARAMETER_NAMES.items()}
    with collector_paused():
        driver.partition(other, partitioner_for(other, other.choice), {**values, **params})
    if link.program is not None and link.plan is not None:
        # The program is shared, and `link` may yet be written.
        link.program.record_renamings(link.plan.promotion.renamed)
    return other


def check_plan(link: Link) -> None:
    from ldplugin.checks import run_checks

    with link.timings.of("check"):
        run_checks(link, link.disabled)
