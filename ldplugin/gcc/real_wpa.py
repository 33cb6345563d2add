"""`--wpa=gcc`: the real `lto1 -fwpa` decides, on our resolutions, and its LTRANS files are read back as a plan.

The files hold the graph but not the sizes of its functions. Those come from two of WPA's dumps.
"""

import os
import re
import subprocess
import tempfile
from glob import escape, glob
from typing import Final

from ldplugin.gcc.read_back import ReadBack, read_back
from ldplugin.gcc.symtab import format_resolutions
from ldplugin.gcc.toolchain import driver_of, ltrans_tools, wpa_command
from ldplugin.inputs.files import decode_name, read_file
from ldplugin.result import Link
from ldplugin.settings import Partitioning
from resolution.diagnostics import Diagnostic, Severity
from resolution.graph import Graph
from resolution.partition.parameters import PARAMETER_NAMES

_DUMPS: Final = ["-fdump-ipa-cgraph", "-fdump-ipa-inline"]
_MEMBERS: Final = rb"\n  Symbols in partition: (.*)"
_SIZE: Final = rb"(?m)^IPA function summary for .*/(\d+).*\n(?:.*\n){1,2}?  global size: +(\d+)"


def run_real_wpa(link: Link, ours: Graph, chosen: Partitioning) -> ReadBack | None:
    """`ours` is our own analysis, which tells what file each symbol came from. What GCC prints becomes a diagnostic."""
    objects = [file.plugin_name for file in link.resolved.ir_files]
    with tempfile.TemporaryDirectory(prefix="ltolink-") as scratch:
        base = os.path.join(scratch, "wpa")
        with open(f"{base}.res", "wb") as file:
            file.write(format_resolutions(link.resolved.ir_files))
        tools = ltrans_tools(driver_of(link.command), objects, scratch)
        command = wpa_command(tools, link.command.output_kind, objects, base) + _partition_flags(chosen) + _DUMPS
        result = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, check=False)
        said = os.fsdecode(result.stdout).strip()
        if result.returncode:
            link.diagnostics.append(Diagnostic("wpa-failed", Severity.ERROR, f"GCC's WPA failed:\n{said}"))
            return None
        if said:
            link.diagnostics.append(Diagnostic("tool-output", Severity.NOTE, f"GCC's WPA said:\n{said}"))
        sizes = [int(size) for size in re.findall(rb"(?m)^\d+$", read_file(f"{base}.ltrans.out"))]
        files = [read_file(f"{base}.ltrans{index}.o") for index in range(len(sizes))]
        return read_back(files, sizes, _function_sizes(base), ours)


def _partition_flags(chosen: Partitioning) -> list[str]:
    values = chosen.parameters._asdict()
    params = [f"--param={name}={values[field]}" for name, field in PARAMETER_NAMES.items()]
    return [f"-flto-partition={'one' if chosen.algorithm == 'none' else chosen.algorithm}", *params]


def _function_sizes(base: str) -> list[dict[str, int]]:
    """For each partition, by final assembler name. The dumps agree only on the number after a symbol's name."""

    def dump(name: str) -> bytes:
        return b"".join(read_file(path) for path in glob(f"{escape(base)}*.{name}"))

    by_number = dict(re.findall(_SIZE, dump("inline")))  # a function's last summary is its final one
    return [
        {
            decode_name(name).removeprefix("*"): int(by_number[number])
            for name, number in re.findall(rb"(\S+)/(\d+)", members)[::-1]  # an original comes before its copies
            if number in by_number
        }
        for members in re.findall(_MEMBERS, dump("cgraph"))
    ]
