"""From GCC's bytecode to the analysed callgraph."""

from ldplugin.checks.versions import version_mismatches
from ldplugin.gcc.program import Program, load_units
from ldplugin.result import Link
from ldplugin.settings import wpa_options
from ldplugin.workers import WorkerLostError, Workers, processors
from resolution.graph import Graph
from resolution.ipa.passes import analyze_whole_program
from resolution.ipa.prevailing import choose_prevailing, merge_symbols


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
        program.read_nodes()
        errors = choose_prevailing(table, unit_names)
        program.read_uses()
        errors = errors or merge_symbols(table, options)
    if errors:
        link.diagnostics += errors
        return
    with timed("analyse"):
        analyze_whole_program(table, options)
        program.find_label_tables()
        link.graph = Graph(table, unit_names, options)
