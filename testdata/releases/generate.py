"""Writes the table of one GCC release: `python testdata/releases/generate.py GCC...`.

Each GCC must target x86-64 and have its plugin headers (Debian: gcc-N-plugin-dev; conda-forge ships them).
The host's g++ builds probe.cc against those headers, and the release's own lto1 runs it.
"""

import ast
import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).parent
TABLES = HERE.parent.parent / "ldplugin" / "gcc" / "releases"


def output_of(*command, cwd):
    return subprocess.run(command, cwd=cwd, check=True, stdout=subprocess.PIPE, text=True).stdout


def count_omp_clauses(headers):
    core = re.sub(r"/\*.*?\*/", "", (headers / "tree-core.h").read_text(), flags=re.S)
    return len(re.findall(r"OMP_CLAUSE_\w+", re.search(r"enum omp_clause_code\s*{(.*?)}", core, re.S)[1]))


def probe(gcc):
    with tempfile.TemporaryDirectory() as folder:
        headers = Path(output_of(gcc, "-print-file-name=plugin", cwd=folder).strip()) / "include"
        Path(folder, "gcov-iov.h").touch()  # GCC 11's headers include it, but it is not installed
        Path(folder, "main.c").write_text("int main(void) { return 0; }\n")
        flags = ["-std=c++17", "-shared", "-fPIC", "-fno-rtti", "-w", f"-DCLAUSE_COUNT={count_omp_clauses(headers)}"]
        output_of("g++", *flags, f"-I{headers}", "-I.", HERE.resolve() / "probe.cc", "-o", "probe.so", cwd=folder)
        output_of(gcc, "-flto", "-c", "main.c", cwd=folder)
        return ast.literal_eval(output_of(gcc, "-xlto", "-S", "-fplugin=./probe.so", "main.o", cwd=folder))


def table_of(gcc):
    table = probe(gcc)
    values = table.pop("optimization_values")
    places = {place: name.removeprefix("--param=").rstrip("=") for place, name, _ in reversed(values) if place >= 0}
    table["optimization_values"] = [places.get(place, "") for place in range(max(places) + 1)]
    table["optimization_strings"] = sorted({place for place, _, is_string in values if is_string})
    return table


def one_entry_a_line(table):
    def text(value):
        if isinstance(value, list) and not isinstance(value[0], int):
            return "[\n" + ",\n".join(f"  {json.dumps(entry)}" for entry in value) + "\n]"
        return json.dumps(value)

    return "{\n" + ",\n".join(f'"{key}": {text(value)}' for key, value in table.items()) + "\n}\n"


if __name__ == "__main__":
    for compiler in sys.argv[1:]:
        facts = table_of(compiler)
        (TABLES / f"{facts['bytecode_major']}.json").write_text(one_entry_a_line(facts))
