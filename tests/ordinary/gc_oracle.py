"""Holds the dead sections against GNU ld's. As a script: python tests/ordinary/gc_oracle.py gcc OBJECTS..."""

import re
import sys
import tempfile
from collections import Counter
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent))

from toolchain import run

from ldplugin.api import parse_command, run_link

_NOT_LOADED = (".group", ".debug", ".comment", ".note", ".gnu_debug", ".llvm_addrsig")


def removed_by_ld(*command):
    with tempfile.TemporaryDirectory() as scratch:
        said = run(*command, "-Wl,--gc-sections,--print-gc-sections", "-o", f"{scratch}/out").stderr
    found = re.findall(r"removing unused section '([^'[]*)[^']*' in file '([^']*)'", said)
    return Counter((file, section) for section, file in found if not section.startswith(_NOT_LOADED))


def removed_by_us(*command):
    link = run_link(parse_command(["--", *map(str, command)]))
    return Counter((dead.file, dead.section) for dead in link.resolved.preview.dead)


if __name__ == "__main__":
    theirs, ours = removed_by_ld(*sys.argv[1:]), removed_by_us(*sys.argv[1:])
    print(f"ld removes {theirs.total()} sections, and we {ours.total()}")
    for label, extra in (("only ld", theirs - ours), ("only we", ours - theirs)):
        print(f"{label}: {extra.total()}", *list(extra)[:8], sep="\n  ")
    sys.exit(theirs != ours)
