"""`--what-if`: one program under several partitionings, side by side."""

from collections.abc import Mapping
from importlib.util import find_spec
from typing import Final

from ldplugin.errors import UsageError
from ldplugin.repartition import repartition
from ldplugin.report.text import table
from ldplugin.result import Link
from ldplugin.settings import check_partitioning, parse_parameter
from resolution.partition.score import score_of

_HEADINGS: Final = ("what if", "partitions", "largest", "balance", "edges cut", "boundary", "promoted")
_USUAL_COUNTS: Final = (2, 8, 32)


def parse_spec(spec: str) -> tuple[str | None, Mapping[str, int]]:
    """An algorithm, parameters or both, joined by commas: `mincut,lto-partitions=8`."""
    words = [word.strip() for word in spec.split(",")]
    algorithms = [word for word in words if "=" not in word]
    if len(algorithms) > 1:
        raise UsageError(f"--what-if={spec}: name one algorithm, and repeat --what-if for more")
    algorithm = algorithms[0] if algorithms else None
    params = dict(parse_parameter(word) for word in words if "=" in word)
    check_partitioning(algorithm, params)
    return algorithm, params


def _usual_specs(link: Link) -> list[str]:
    assert link.graph is not None and link.plan is not None and link.partitioning is not None
    algorithms = ["balanced", "mincut"] if find_spec("pymetis") else ["balanced"]
    others = [*algorithms, *(["cache"] if link.graph.options.gcc_major >= 15 else []), "1to1", "one"]
    specs = [name for name in others if name != link.partitioning.algorithm]
    for count in _USUAL_COUNTS:
        if count < len(link.graph.table.nodes):
            specs += [f"{name},lto-partitions={count},lto-min-partition=1" for name in algorithms]
    return specs


def _row(title: str, link: Link) -> tuple[object, ...]:
    assert link.graph is not None and link.plan is not None
    score = score_of(link.plan, link.graph.table)
    figures = (score.largest, f"{score.balance:.2f}", score.edges_cut, score.boundary, score.promoted)
    return (title, score.partitions, *figures)


def what_if(link: Link, specs: list[str]) -> str:
    if link.graph is None or link.plan is None or link.partitioning is None:
        return "what if: the link has no callgraph to partition\n"
    rows = [_HEADINGS, _row(f"{link.partitioning.algorithm} (this link)", link)]
    rows += [_row(spec, repartition(link, *parse_spec(spec))) for spec in specs or _usual_specs(link)]
    return "\n".join(table(rows, "<>>>>>>", "")) + "\n"
