"""The passes of a link, in order. Nothing here writes a file."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, NamedTuple

from ldplugin.errors import UsageError
from ldplugin.front_ends import read_graph
from ldplugin.inputs.files import decode_name
from ldplugin.result import Link
from resolution.diagnostics import UNDEFINED

# The passes import what they need as they run: a link that stops at resolutions has no time for the rest.
if TYPE_CHECKING:
    from resolution.graph import Graph
    from resolution.partition.plan import Partitioner


class Request(NamedTuple):
    """What the caller wants, beyond what the link command says."""

    plan: bool = True  # else stop at the resolutions
    partition: "str | Partitioner | None" = None
    params: Mapping[str, int] = {}
    wpa: str = "own"
    disabled: frozenset[str] = frozenset()  # codes of checks


def run_passes(link: Link, request: Request) -> None:
    """Takes a link whose symbols are resolved as far as the request asks. Each pass adds its result to the link."""
    if link.graph is None and (request.plan or link.may_have_undefined):
        read_graph(link)
    if link.graph is not None and link.may_have_undefined:
        _judge_undefined(link, link.graph)
    link.before_plan = list(link.diagnostics)
    if request.plan and request.wpa == "gcc":
        _let_gcc_partition(link, request)
    elif request.plan:
        partition(link, request.partition, request.params)
    if request.plan:
        from ldplugin.checks import run_checks

        with link.timings.of("check"):
            run_checks(link, request.disabled)


def _judge_undefined(link: Link, graph: "Graph") -> None:
    """A reference from dead code is no error, and top-level asm may define what the linker saw nobody define."""
    from resolution.checks.asm_symbols import defined_by_asm
    from resolution.checks.undefined import users_of_undefined

    link.diagnostics += link.resolved.undefined_diagnostics(users_of_undefined(graph.table, graph.unit_names))
    defined = {name for asm in graph.table.asms for name in defined_by_asm(decode_name(asm.text))}
    link.diagnostics = [
        found for found in link.diagnostics if found.code != UNDEFINED or defined.isdisjoint(found.symbols)
    ]


def partition(link: Link, algorithm: "str | Partitioner | None", params: Mapping[str, int]) -> None:
    from ldplugin.settings import partitioning
    from resolution.partition.plan import PARTITIONERS, plan_partitions

    graph = link.graph
    if graph is None:
        return
    with link.timings.of("partition"):
        chosen = partitioning(link.command, graph.options.gcc_major, None if callable(algorithm) else algorithm, params)
        link.partitioning = chosen._replace(algorithm="custom") if callable(algorithm) else chosen
        partitioner = algorithm if callable(algorithm) else PARTITIONERS[chosen.algorithm]
        link.plan = plan_partitions(graph.table, graph.options, partitioner, chosen.parameters)
        if link.program is not None:
            link.program.record_renamings(link.plan.promotion.renamed)


def _let_gcc_partition(link: Link, request: Request) -> None:
    """In place of `partition`. The graph too becomes GCC's, with its clones and folded functions."""
    from ldplugin.gcc.real_wpa import run_real_wpa
    from ldplugin.settings import partitioning

    algorithm, params = request.partition, request.params
    if callable(algorithm):
        raise UsageError("GCC's own WPA cannot use a custom partitioner")
    if link.graph is None:
        return
    if link.program is None:
        raise UsageError("GCC's own WPA needs GCC's LTO objects")
    with link.timings.of("GCC's WPA"):
        link.partitioning = partitioning(link.command, link.graph.options.gcc_major, algorithm, params)
        answer = run_real_wpa(link, link.graph, link.partitioning)
    if answer is not None:
        link.graph, link.plan, link.real_ltrans = answer
