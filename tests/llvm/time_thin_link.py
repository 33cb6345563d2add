"""Times planning against lld's thin link: python tests/llvm/time_thin_link.py MAJOR clang++ OBJECTS..."""

import os
import resource
import sys
import tempfile
import time
from pathlib import Path

from llvm_oracles import lld_command
from toolchain import run

RUNS = 7


def seconds(command):
    """Of the wall clock, and of CPU."""
    before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    run(*command)
    wall, after = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
    return wall, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        link = [*lld_command(*sys.argv[1:]), "-o", f"{scratch}/out"]
        commands = {
            "lld": [*link, f"-Wl,--thinlto-index-only,--thinlto-prefix-replace=;{scratch}/"],
            "ltolink": [
                os.environ.get("LTOLINK", Path(sys.executable).with_name("ltolink")),
                "--emit=plan",
                "--",
                *link,
            ],
        }
        rounds = [[seconds(command) for command in commands.values()] for _ in range(RUNS)]
    for name, times in zip(commands, zip(*rounds, strict=True), strict=True):
        print(f"{name}: at best {min(wall for wall, _ in times):.3f} s, {min(cpu for _, cpu in times):.3f} s of CPU")
