"""What the real GCC does with a link: its partitions, and how many trees it reads and merges."""

import re
import tempfile
from pathlib import Path
from typing import NamedTuple

from toolchain import run

# With these, WPA changes no function's size, and we do all that it does.
PLAIN = ["-O2", "-fno-inline", "-fno-ipa-cp", "-fno-ipa-sra", "-fno-ipa-icf"]

_TREE_COUNTS = {
    "unshared_trees_read": r"read (\d+) unshared",
    "sccs_read": r"read (\d+) mergeable",
    "trees_read": r"(\d+) tree bodies read",
    "sccs_merged": r"Merged (\d+) SCCs",
    "trees_merged": r"Merged (\d+) tree bodies",
    "types_merged": r"Merged (\d+) types",
}


class Wpa(NamedTuple):
    partitions: list  # of (size, symbols, boundary)
    tree_counts: dict
    resolutions: bytes


def until_wpa(link, scratch, cwd=None):
    """The link command, with an lto1 in front that refuses the LTRANS stage."""
    real = run(link[0], "-print-prog-name=lto1", cwd=cwd).stdout.strip()
    shim = scratch / "lto1"
    shim.write_text(f'#!/bin/sh\ncase " $* " in *" -fltrans "*) exit 1;; esac\nexec "{real}" "$@"\n')
    shim.chmod(0o755)
    return [*link, f"-B{scratch}", "-o", scratch / "real"]


def real_wpa(link, cwd):
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        dumps = ["-save-temps", "-fdump-ipa-cgraph", "-fdump-ipa-lto-partition", "-flto-report-wpa"]
        report = run(*until_wpa(link, scratch, cwd), *dumps, cwd=cwd, check=False).stderr
        assert list(scratch.glob("real.wpa.*.lto-partition")), report
        table = next(scratch.glob("real.wpa.*.lto-partition")).read_text(errors="replace")
        dump = next(scratch.glob("real.wpa.*.cgraph")).read_text(errors="replace")
        resolutions = (scratch / "real.res").read_bytes()
    copies = set(re.findall(r"/(\d+) is inline copy in", table))

    def names(listing):
        listing = re.sub(r"\((body|initializer) included\)", "", listing)
        return sorted(name.lstrip("*") for name, uid in re.findall(r"(\S+)/(\d+)", listing) if uid not in copies)

    found = re.findall(
        r"Writing partition .*, (\d+) insns\n  Symbols in partition: (.*)\n  Symbols in boundary: (.*)", dump
    )
    counts = {key: int(match[1]) for key, pattern in _TREE_COUNTS.items() if (match := re.search(pattern, report))}
    return Wpa([(int(size), names(members), names(boundary)) for size, members, boundary in found], counts, resolutions)


def partitions_of(report):
    """Ours, from out.json, in the form of `Wpa.partitions`."""
    return [(part["size"], sorted(part["symbols"]), sorted(part["boundary"])) for part in report["partitions"]]
