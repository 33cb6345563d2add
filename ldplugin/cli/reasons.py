"""`-y` and `--why-extract`."""

import os

from ldplugin.cli.console import say
from ldplugin.inputs.command import LinkCommand
from ldplugin.inputs.load import ResolvedLink
from ldplugin.report import reasons
from ldplugin.staging import Staging


def explain_resolution(command: LinkCommand, resolved: ResolvedLink) -> None:
    say(reasons.trace_symbols(resolved.resolver, command.traced_symbols))
    if command.why_extract == "-":
        say(reasons.why_extract(resolved.resolver))
    elif command.why_extract:
        with Staging(command.why_extract, resolved.paths) as staging:
            staging.write(command.why_extract, [os.fsencode(reasons.why_extract(resolved.resolver))])
