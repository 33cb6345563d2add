"""From GCC's bytecode to the analysed callgraph."""

from functools import partial
from typing import Final

from ldplugin.checks.versions import version_mismatches
from ldplugin.gcc.icf.comparer import candidates_of
from ldplugin.gcc.inliner_input import PassInput
from ldplugin.gcc.program import Program, load_units
from ldplugin.result import Link
from ldplugin.settings import wpa_options
from ldplugin.workers import WorkerLostError, Workers, processors
from resolution.diagnostics import Diagnostic
from resolution.graph import Graph
from resolution.ipa.passes import analyze_whole_program
from resolution.ipa.prevailing import choose_prevailing, merge_symbols

_BODIES_FOR_A_WORKER: Final = 3000  # with fewer, comparing them takes less time than a fork costs


def read_graph(link: Link) -> None:
    """Sets the link's program unless the releases clash, and its graph unless the symbols do."""
    try:
        with Workers(link.jobs or processors()) as workers:
            return _read_graph(link, workers)
    except WorkerLostError:
        link.program = None
    _read_graph(link, Workers())


def _read_graph(link: Link, workers: Workers) -> None:
    timed = link.timings.of
    with timed("merge trees"):
        units = load_units(link.resolved.ir_files)
        mismatches = version_mismatches(link, units)
        if mismatches:
            link.diagnostics += mismatches
            return
        program = link.program = Program(units, workers)
    table, unit_names = program.table, program.unit_names
    options = wpa_options(link.command, program.release.major, [unit.options for unit in program.units])
    with timed("build callgraph"):
        errors = _read_symbols(program, workers)
        errors = errors or merge_symbols(table, options)
    if errors:
        link.diagnostics += errors
        return
    with timed("analyse"):
        analyze_whole_program(table, options)
        program.find_label_tables()
        link.graph = Graph(table, unit_names, options)


def _read_symbols(program: Program, workers: Workers) -> list[Diagnostic]:
    """With all that the passes need to know of them. Returns their clashes."""
    source, twins = PassInput(program), None
    if source.folds and workers.helpers_for(program.body_count(), _BODIES_FOR_A_WORKER):
        # The worker reads nodes of its own. To share ours would cost both of us a copy of each page that has one.
        twins = workers.start(partial(_find_twins_apart, program))
    errors = _read_winners(program)
    if source.folds:
        found = twins or iter([source.find_twins()])
        program.table.find_twins = lambda: candidates_of(program.table, next(found))
    source.read_summaries()
    return errors


def _read_winners(program: Program) -> list[Diagnostic]:
    program.read_nodes()
    errors = choose_prevailing(program.table, program.unit_names)
    program.read_calls()
    return errors


def _find_twins_apart(program: Program) -> list[object]:
    _read_winners(program)
    return [PassInput(program).find_twins()]
