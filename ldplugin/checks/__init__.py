"""The checks that run on a planned link."""

from ldplugin.result import Link
from resolution.checks.label_tables import split_label_tables


def run_checks(link: Link, disabled: frozenset[str]) -> None:
    if link.plan is not None and link.graph is not None:
        link.diagnostics += split_label_tables(link.plan, link.graph.unit_names)
    link.diagnostics = [found for found in link.diagnostics if found.code not in disabled]
