"""The checks that run on a planned link. docs/checks.md has the table of codes."""

from typing import Final

from ldplugin.errors import UsageError
from ldplugin.result import Link

_OF_CHECKS: Final = (
    "alias-cycle archive-index archive-no-index archive-order asm-definition asm-reference asm-version common-shrunk "
    "dead-reference dominant-partition duplicate-symbol export-dropped hidden-definition kind-mismatch "
    "label-table-split late-call library-needs-local linker-dependent linker-use-removed loser-inlined mixed-ir "
    "mixed-relocatable odr-violation plugin-needed script-names-object serial-build struct-mismatch tls-mismatch "
    "type-mismatch undefined-symbol unreadable-ir version-mismatch weak-reference wrap-bypassed"
)
# What a compiler, linker or plugin that really ran said or did.
_OF_TOOLS: Final = (
    "link-failed ltrans-failed plugin-api-level plugin-crashed plugin-exited plugin-failed plugin-fatal plugin-leak "
    "plugin-message plugin-override plugin-protocol plugin-timeout tool-output wpa-failed"
)
CODES: Final = frozenset(_OF_CHECKS.split())
TOOL_CODES: Final = frozenset(_OF_TOOLS.split())


def check_codes(disabled: frozenset[str]) -> None:
    for code in sorted(disabled - CODES):
        if code in TOOL_CODES:
            raise UsageError(f"cannot disable '{code}': it passes on what a compiler, linker or plugin did")
        raise UsageError(f"unknown check '{code}'; choose among {', '.join(sorted(CODES))}")


def run_checks(link: Link, disabled: frozenset[str]) -> None:
    """Adds to the link's diagnostics, and drops those that are disabled or whose cause another one names."""
    from ldplugin.checks.passes import diagnose

    check_codes(disabled)
    link.diagnostics = diagnose(link, disabled)
