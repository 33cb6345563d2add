"""Times ltolink beside ld and WPA: `python tests/benchmark.py DIR...`, on folders from tests/corpus/build.sh.

The real link may use every core, and is stopped where LTRANS would start. The commands run in turn, after one round to
warm the file cache. Times are medians of wall-clock time; memory is the peak of the largest process.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from oracle import until_wpa

LTOLINK = os.environ.get("LTOLINK", str(Path(sys.executable).with_name("ltolink")))
STAGES = ("ltrans", "plan", "res")


def measure(command, folder):
    start = time.perf_counter()
    process = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    assert process.returncode == 0 or command[0] != LTOLINK, f"{' '.join(command)} failed in {folder}"
    return time.perf_counter() - start, usage.ru_maxrss / 1024


def compare(folder, rounds):
    link = [(folder / "link.driver").read_text().strip(), "@link.args"]
    with tempfile.TemporaryDirectory() as scratch:
        commands = {"real": [*until_wpa(link, Path(scratch)), f"-flto={os.cpu_count()}"]}
        for stage in STAGES:
            commands[stage] = [LTOLINK, f"--emit={stage}", "--", *link, "-o", f"{scratch}/{stage}"]
        samples = [{name: measure(command, folder) for name, command in commands.items()} for _ in range(rounds + 1)]
    seconds = {name: statistics.median(sample[name][0] for sample in samples[1:]) for name in commands}
    ratios = [f"{seconds[stage]:.3f} s ({seconds['real'] / seconds[stage]:.1f}x)" for stage in STAGES]
    memory = [f"{max(sample[name][1] for sample in samples):.0f} MB" for name in ("real", "ltrans")]
    print("|", " | ".join([folder.name, f"{seconds['real']:.2f} s", *ratios, *memory]), "|", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    print("| Program | ld + WPA | `ltrans` | `plan` | `res` | GCC's memory | Ours |\n|---|---|---|---|---|---|---|")
    for path in options.folders:
        compare(path.resolve(), options.rounds)
