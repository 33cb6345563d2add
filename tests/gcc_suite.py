"""Runs GCC's own LTO tests through `--emit=program`: `python tests/gcc_suite.py TESTSUITE WORK [NAME...]`.

TESTSUITE is gcc/testsuite of GCC's source (Debian: gcc-12-source); it is not part of this repository. Each test of
gcc.dg/lto, g++.dg/lto and gfortran.dg/lto is compiled once into WORK. One that the real GCC links, or runs, must do the
same through ltolink, with `balanced` and with `max`. LTOLINK and GCC_PREFIX choose the programs.
"""

import os
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

LTOLINK = os.environ.get("LTOLINK", "ltolink")
PREFIX = os.environ.get("GCC_PREFIX", "")
DRIVERS = {"gcc.dg": "gcc", "g++.dg": "g++", "gfortran.dg": "gfortran"}
DEFAULT_OPTIONS = ["-O2", "-flto"]


def succeeds(*command, cwd):
    try:
        result = subprocess.run(command, cwd=cwd, capture_output=True, text=True, errors="replace", timeout=60)
    except subprocess.TimeoutExpired:
        return False, "timed out"
    return result.returncode == 0, result.stderr.strip() or f"exit {result.returncode}"


def directive(text, name):
    """The first set of options that a directive gives."""
    found = re.search(rf'{name}\s+[{{\s]*"?([^{{}}"]*)', text)
    return shlex.split(found[1]) if found else None


class Test:
    def __init__(self, first, work):
        self.name = f"{first.parent.parent.name}/{first.stem.removesuffix('_0')}"
        self.sources = sorted(first.parent.glob(f"{first.stem[:-1]}[0-9].[cCf]*"))
        self.folder = work / self.name
        self.driver = PREFIX + DRIVERS[first.parent.parent.name]
        text = first.read_text(errors="replace")
        self.action = (directive(text, "dg-lto-do") or ["run"])[0]
        self.options = directive(text, "dg-lto-options") or DEFAULT_OPTIONS
        objects = [f"{source.stem}.o" for source in self.sources]
        self.link = [self.driver, *objects, *self.options, *(directive(text, "dg-extra-ld-options") or []), "-lm"]

    def compiles(self):
        for source in self.sources:
            own = directive(source.read_text(errors="replace"), "dg-options") or []
            driver = PREFIX + "gcc" if source.suffix == ".c" else self.driver
            if not succeeds(driver, *self.options, *own, "-w", "-c", source, cwd=self.folder)[0]:
                return False
        return True

    def works(self, *prefix, algorithm):
        linked, said = succeeds(*prefix, *self.link, f"-flto-partition={algorithm}", "-o", "t", cwd=self.folder)
        return succeeds("./t", cwd=self.folder) if linked and self.action == "run" else (linked, said)

    def real_algorithms(self):
        """Those with which the real GCC passes. The answer is kept."""
        record = self.folder / "real"
        if not record.exists():
            self.folder.mkdir(parents=True, exist_ok=True)
            usable = self.action in ("run", "link") and self.compiles()
            passing = [name for name in ("balanced", "max") if usable and self.works(algorithm=name)[0]]
            record.write_text(" ".join(passing))
        return record.read_text().split()

    def failures(self):
        algorithms = self.real_algorithms()
        results = {name: self.works(LTOLINK, "--emit=program", "--jobs=1", "--", algorithm=name) for name in algorithms}
        failed = [f"FAIL {self.name} {name}: {said[:400]}" for name, (passed, said) in results.items() if not passed]
        return len(algorithms), failed


def main(testsuite, work, *names):
    firsts = [path for folder in DRIVERS for path in sorted(Path(testsuite).resolve().glob(f"{folder}/lto/*_0.[cCf]*"))]
    tests = [Test(first, Path(work).resolve()) for first in firsts]
    tried = failed = 0
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for count, failures in pool.map(Test.failures, [test for test in tests if not names or test.name in names]):
            tried += count
            failed += len(failures)
            for failure in failures:
                print(failure, flush=True)
    print(f"{tried - failed} passed, {failed} failed")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
