"""What a link has found out so far."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from ldplugin.inputs.command import LinkCommand
from ldplugin.inputs.load import ResolvedLink
from resolution.diagnostics import UNDEFINED, Diagnostic, Severity

if TYPE_CHECKING:
    from ldplugin.gcc.program import Program
    from ldplugin.scenario import Scenario
    from ldplugin.settings import Partitioning
    from resolution.graph import Graph
    from resolution.partition.custom import PartitionFunction
    from resolution.partition.plan import Plan


class Timings(dict[str, float]):
    """Seconds by pass, in the order in which the passes ran."""

    @contextmanager
    def of(self, name: str) -> Iterator[None]:
        """Less that of the passes within it."""
        start = time.perf_counter() - sum(self.values())
        yield
        self[name] = self.get(name, 0.0) + time.perf_counter() - sum(self.values()) - start


class Link:
    """Each pass adds its result. Those of the passes that did not run, or could not, are None."""

    def __init__(self, command: LinkCommand, resolved: ResolvedLink, timings: Timings) -> None:
        self.command = command
        self.resolved = resolved
        self.timings = timings
        self.diagnostics: list[Diagnostic] = list(resolved.diagnostics)
        self.before_plan = list(self.diagnostics)  # those that hold for any plan; a what-if starts from them
        self.choice: str | PartitionFunction | None = None  # the partitioner that the caller asked for
        self.jobs: int | None = None  # how many processes may read the inputs; by default one per core
        self.disabled: frozenset[str] = frozenset()  # codes of checks
        self.scenario: Scenario | None = None  # what a described link has in place of files
        self.program: Program | None = None  # the bytecode that was read
        self.graph: Graph | None = None
        self.graph_counts: dict[str, int] = {}  # kept by the first report that needs them
        self.partitioning: Partitioning | None = None
        self.plan: Plan | None = None
        self.bitcode: object = None  # what was read, if the inputs are LLVM's
        self.remarks: list[str] = []  # what the reader of the inputs has to say about any plan for them
        self.real_ltrans: list[bytes] | None = None  # GCC's own files, if the plan is that of its WPA

    @property
    def may_have_undefined(self) -> bool:
        """If so, only the callgraph can tell whether the link has errors."""
        return self.resolved.has_ir_undefined or any(found.code == UNDEFINED for found in self.diagnostics)

    def is_fatal(self, diagnostic: Diagnostic) -> bool:
        severity = diagnostic.severity
        return severity is Severity.ERROR or (severity is Severity.WARNING and self.command.fatal_warnings)

    @property
    def failed(self) -> bool:
        return any(self.is_fatal(diagnostic) for diagnostic in self.diagnostics)

    def __repr__(self) -> str:
        partitions = f", {len(self.plan.partitions)} partitions" if self.plan else ""
        files = len(self.resolved.ir_files)
        return f"<link of {self.command.output}: {files} LTO objects{partitions}, {len(self.diagnostics)} diagnostics>"
