"""What `link` returns."""

import os
from collections.abc import Mapping
from contextlib import AbstractContextManager, chdir, nullcontext
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple

from ldplugin.collector import collector_paused
from ldplugin.errors import LtolinkError, UsageError
from ldplugin.nouns.symbols import CallGraph, File, Index, Partition, Symbol, files_of, is_file
from ldplugin.repartition import check_plan, repartition
from ldplugin.report.text import plural
from ldplugin.result import Link
from resolution.diagnostics import Diagnostic
from resolution.partition.score import Score, score_of

if TYPE_CHECKING:
    from ldplugin.gcc.program import Program
    from ldplugin.report.models import Report
    from resolution.partition.custom import PartitionFunction
    from resolution.partition.plan import Plan


class LinkError(LtolinkError):
    """A program was asked for, and the link has errors."""

    def __init__(self, diagnostics: list[Diagnostic]) -> None:
        super().__init__(diagnostics)
        self.diagnostics = diagnostics

    def __str__(self) -> str:
        return "the link failed: " + "; ".join(found.message for found in self.diagnostics)


class Stats(NamedTuple):
    counts: dict[str, int]
    seconds: dict[str, float]  # by pass


def in_folder(folder: str) -> AbstractContextManager[object]:
    """A link's paths, and those of the tools that it runs, are relative to the folder that it was made in."""
    if not os.path.isdir(folder):
        raise UsageError(f"{folder}: no such folder")
    return nullcontext() if os.path.samefile(folder, os.curdir) else chdir(folder)


class Result:
    """A resolved, analysed and partitioned link. A link with errors has a result too: see `failed`."""

    def __init__(self, link: Link, folder: str, original: "Result | None" = None) -> None:
        self._link = link
        self._folder = folder
        self._original = original  # of a what-if
        self._checked = original is None
        self.asked: dict[Symbol, None] = {}  # what `symbol` has returned, latest last, for explaining a failed test

    @property
    def internals(self) -> Link:
        """The passes' own records, which may change from one release to the next."""
        if not self._checked:  # a what-if is mostly made for its score, so its checks wait until they are needed
            self._checked = True
            with in_folder(self._folder):
                check_plan(self._link)
        return self._link

    @property
    def program(self) -> "Program | None":
        """GCC's bytecode, for reading function bodies."""
        return self._link.program

    @property
    def plan(self) -> "Plan | None":
        """The partitions as lists of nodes."""
        return self._link.plan

    @cached_property
    def _index(self) -> Index:
        with collector_paused():
            return Index(self._link)

    @cached_property
    def files(self) -> list[File]:
        return files_of(self._link)

    def file(self, name: str | os.PathLike[str]) -> File:
        found = [file for file in self.files if is_file(file.name, self._relative(name))]
        if len(found) != 1:
            names = ", ".join(file.name for file in found or self.files)
            raise UsageError(f"'{name}' fits {'several' if found else 'none'} of the link's files: {names}")
        return found[0]

    def _relative(self, path: str | os.PathLike[str]) -> str:
        name = os.fspath(path)
        return name if any(file.name == name for file in self.files) else name.removeprefix(self._folder + os.sep)

    @property
    def symbols(self) -> list[Symbol]:
        """All that objects define or use, sorted by name."""
        return self._index.symbols

    def symbol(self, name: str, file: str | os.PathLike[str] | None = None) -> Symbol:
        """By assembler name or demangled name. `file` chooses among statics of one name."""
        symbol = self._index.find(name, None if file is None else self._relative(file))
        self.asked.pop(symbol, None)
        self.asked[symbol] = None
        return symbol

    @property
    def callgraph(self) -> CallGraph:
        return self._index.callgraph

    @property
    def partitions(self) -> list[Partition]:
        return self._index.partitions

    @property
    def diagnostics(self) -> list[Diagnostic]:
        return self.internals.diagnostics

    @property
    def failed(self) -> bool:
        return self.internals.failed

    @property
    def stats(self) -> Stats:
        from ldplugin.report.counts import counts_of

        return Stats(counts_of(self._link), dict(self._link.timings))

    @cached_property
    def score(self) -> Score:
        if self._link.plan is None or self._link.graph is None:
            raise UsageError("the link has no partitions to score")
        return score_of(self._link.plan, self._link.graph.table)

    def what_if(
        self, partition: "str | PartitionFunction | None" = None, params: Mapping[str, int] | None = None
    ) -> "Result":
        """The same program, partitioned in another way. Nothing is read again, and this result stays as it is."""
        return Result(repartition(self._link, partition, params or {}), self._folder, self._original or self)

    def snapshot(self) -> str:
        """The plan as text that does not depend on paths, sizes or the order of partitions."""
        from ldplugin.nouns.snapshot import format_snapshot

        return format_snapshot(self)

    def report(self) -> "Report":
        from ldplugin.report.json_report import report_of
        from ldplugin.report.models import Report

        return Report.model_validate(report_of(self.internals))

    def export(self) -> str:
        """The link as a TOML scenario: names, sizes and uses, and no code."""
        from ldplugin.scenario import export_scenario

        with in_folder(self._folder):
            return export_scenario(self._link)

    def write(
        self, emit: Literal["res", "plan", "ltrans", "program"] = "ltrans", jobs: int | None = None
    ) -> list[Path]:
        """Writes what the command's `--emit` would, beside the link's output, and returns the paths."""
        from ldplugin.outputs import write

        link = self.internals
        if emit in ("ltrans", "program"):
            if link.scenario is not None:
                raise UsageError(f"a described link has no code to write as '{emit}'; write 'plan'")
            if self._original is not None and self._original.internals.real_ltrans is not None:
                raise UsageError("a what-if on the graph of GCC's own WPA cannot be written as LTRANS files")
        if emit == "program" and link.program is None and (self._original or link.choice is not None):
            raise UsageError("only GCC's bytecode can be built from a chosen plan; these inputs hold none")
        with in_folder(self._folder):
            if emit == "program":
                from ldplugin.gcc.toolchain import driver_of

                driver_of(link.command)
            if link.program is not None and link.plan is not None:
                link.program.record_renamings(link.plan.promotion.renamed)  # all what-ifs share the program
            return [Path(self._folder, path) for path in write(link, emit, jobs)]

    def build(self, jobs: int | None = None) -> Path:
        """Compiles the partitions and links them with the real tools. Returns the program or library."""
        self.write("program", jobs)
        if self.failed:
            raise LinkError([found for found in self.diagnostics if self._link.is_fatal(found)])
        return Path(self._folder, self._link.command.output)

    def __str__(self) -> str:
        from ldplugin.report.summary import summarize

        lines = [f"{found.severity}: {found.message} [{found.code}]" for found in self.diagnostics]
        return "\n".join([summarize(self._link, []).rstrip(), *lines])

    def __repr__(self) -> str:
        link = self._link
        facts = [plural(len(self.files), "file")]
        if link.plan is not None and link.partitioning is not None:
            facts.append(f"{plural(len(link.plan.partitions), 'partition')} ({link.partitioning.algorithm})")
        facts += dict.fromkeys(f"{found.severity} {found.code}" for found in self.diagnostics)
        return f"<{'failed ' if self.failed else ''}link of {link.command.output}: {', '.join(facts)}>"
