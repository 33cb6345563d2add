"""The checks that run on a planned link. docs/checks.md has the table of codes."""

from typing import Final

from ldplugin.errors import UsageError
from ldplugin.result import Link

_ALL: Final = (
    "alias-cycle archive-index archive-no-index archive-order asm-definition asm-reference asm-version common-shrunk "
    "dead-reference dominant-partition duplicate-symbol export-dropped hidden-definition kind-mismatch "
    "label-table-split late-call library-needs-local linker-dependent linker-use-removed loser-inlined "
    "mixed-relocatable odr-violation plugin-needed script-names-object serial-build tls-mismatch type-mismatch "
    "undefined-symbol unreadable-ir version-mismatch weak-reference wrap-bypassed"
)
CODES: Final = frozenset(_ALL.split())
# What the real tools said, which is no check of ours.
TOOL_CODES: Final = frozenset(["link-failed", "ltrans-failed", "tool-output", "wpa-failed"])


def check_codes(disabled: frozenset[str]) -> None:
    for code in sorted(disabled - CODES):
        if code in TOOL_CODES:
            raise UsageError(f"cannot disable '{code}': it passes on what GCC or the linker said")
        raise UsageError(f"unknown check '{code}'; choose among {', '.join(sorted(CODES))}")


def run_checks(link: Link, disabled: frozenset[str]) -> None:
    """Adds to the link's diagnostics, and drops those that are disabled or whose cause another one names."""
    from ldplugin.checks.passes import diagnose

    check_codes(disabled)
    link.diagnostics = diagnose(link, disabled)
