"""`ltolink diff`: what changed between the reports of two links."""

import sys
from argparse import ArgumentParser
from typing import NoReturn

from ldplugin.errors import UsageError
from ldplugin.report.text import printable


class _Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message}; see ltolink diff --help")


def diff(words: list[str]) -> int:
    parser = _Parser("ltolink diff", description="Shows what changed between two links.", allow_abbrev=False)
    parser.add_argument("before", metavar="A.json", help="the report of one link")
    parser.add_argument("after", metavar="B.json", help="the report of another")
    parser.add_argument("--all", action="store_true", help="list every symbol, not only the first few of each kind")
    parser.add_argument("--exit-code", action="store_true", help="exit with 1 if the links differ")
    if "--help" in words or "-h" in words:
        parser.print_help()
        return 0
    request = parser.parse_args(words)

    from ldplugin.report.changes import describe_changes
    from ldplugin.report.models import load_report

    lines = describe_changes(load_report(request.before), load_report(request.after), request.all)
    sys.stdout.write(printable("".join(f"{line}\n" for line in lines or ["the links do not differ"])))
    return int(request.exit_code and bool(lines))
