"""The passes of a link, in order. Nothing here writes a file."""

from collections.abc import Mapping

from ldplugin.gcc.program import Program, load_units
from ldplugin.inputs.files import decode_name
from ldplugin.result import UNDEFINED, Link
from ldplugin.settings import partitioning, wpa_options
from resolution.checks.label_tables import split_label_tables
from resolution.checks.undefined import users_of_undefined
from resolution.graph import Graph
from resolution.ipa.passes import analyze_whole_program
from resolution.ipa.prevailing import choose_prevailing, merge_symbols
from resolution.partition.plan import PARTITIONERS, Partitioner, plan_partitions


def analyze(link: Link) -> None:
    """From resolved symbols to the callgraph that is left to partition."""
    timed = link.timings.of
    with timed("merge trees"):
        program = link.program = Program(load_units(link.resolved.ir_files))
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
        if link.may_have_undefined:
            _judge_undefined(link, link.graph)


def _judge_undefined(link: Link, graph: Graph) -> None:
    """A reference from dead code is no error, and top-level asm may define what the linker saw nobody define."""
    from resolution.checks.asm_symbols import defined_by_asm

    link.diagnostics += link.resolved.undefined_diagnostics(users_of_undefined(graph.table, graph.unit_names))
    defined = {name for asm in graph.table.asms for name in defined_by_asm(decode_name(asm.text))}
    link.diagnostics = [
        found for found in link.diagnostics if found.code != UNDEFINED or defined.isdisjoint(found.symbols)
    ]


def partition(link: Link, algorithm: str | Partitioner | None, params: Mapping[str, int]) -> None:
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
        link.diagnostics += split_label_tables(link.plan, graph.unit_names)


def let_gcc_partition(link: Link, algorithm: str | None, params: Mapping[str, int]) -> None:
    """In place of `partition`. The graph too becomes GCC's, with its clones and folded functions."""
    from ldplugin.gcc.real_wpa import run_real_wpa

    if link.graph is not None:
        with link.timings.of("GCC's WPA"):
            link.partitioning = partitioning(link.command, link.graph.options.gcc_major, algorithm, params)
            answer = run_real_wpa(link, link.graph, link.partitioning)
        if answer is not None:
            link.graph, link.plan, link.real_ltrans = answer
