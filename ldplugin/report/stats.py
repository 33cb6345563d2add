"""`--stats`: where the bytes and the time of a link go."""

from ldplugin.gcc.program import Program
from ldplugin.gcc.unit import Reading
from ldplugin.report.counts import counts_of, resolution_counts
from ldplugin.report.text import table
from ldplugin.result import Link

_UNCOMPRESSED_KINDS = ("lto", "symtab", "ext_symtab")


def section_bytes(program: Program) -> dict[str, list[int]]:
    """By kind of section: how many there are, their bytes in the objects, and their bytes once decompressed."""
    totals: dict[str, list[int]] = {}
    for unit in program.units:
        for kind, index in [*unit.summaries.items(), *[("function_body", index) for _, index in unit.bodies.items()]]:
            stored = unit.elf.section_size(index)
            with Reading(unit, kind):
                full = stored if kind in _UNCOMPRESSED_KINDS else len(program.sections.decompress(unit, index))
            total = totals.setdefault(kind, [0, 0, 0])
            total[0] += 1
            total[1] += stored
            total[2] += full
    return totals


def format_stats(link: Link) -> str:
    counts = [(key.replace("_", " ").replace("sccs", "SCCs"), value) for key, value in counts_of(link).items()]
    lines = ["Counts", *table(counts, "<>")]
    resolutions = [(resolution.name, count) for resolution, count in resolution_counts(link).items()]
    if resolutions:
        lines += ["Resolutions", *table(resolutions, "<>")]
    if link.program is not None:
        sizes = sorted(section_bytes(link.program).items(), key=lambda entry: -entry[1][1])
        totals = [sum(row[column] for _, row in sizes) for column in range(3)]
        rows = [("kind", "sections", "compressed", "uncompressed"), *[(kind, *row) for kind, row in sizes]]
        lines += ["Bytes by section kind", *table([*rows, ("total", *totals)], "<>>>")]
    times = [*link.timings.items(), ("total", sum(link.timings.values()))]
    lines += ["Time by pass", *table([(name, f"{seconds * 1000:.1f} ms") for name, seconds in times], "<>")]
    return "\n".join(lines) + "\n"
