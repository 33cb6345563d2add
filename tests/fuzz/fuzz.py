"""Fuzzes one parser with atheris: `python tests/fuzz/fuzz.py TARGET CORPUS [-max_total_time=600 ...]`.

It runs the compiled build, which must report its coverage. In a virtual environment of its own:

    CC=clang CFLAGS=-fsanitize=fuzzer-no-link pip install . atheris
    export LD_PRELOAD=$(python -c 'import atheris; print(atheris.path())')/ubsan_with_fuzzer.so

Put each finding in testdata/findings/TARGET, where the tests replay it.
"""

import sys
from pathlib import Path

import atheris
from fuzz_targets import TARGETS, feed

target = TARGETS[sys.argv[1]]()
corpus = Path(sys.argv[2])
corpus.mkdir(parents=True, exist_ok=True)
for number, data in enumerate(target.seeds):
    (corpus / f"seed-{number}").write_bytes(data)
options = ["-timeout=20", f"-artifact_prefix={Path.cwd()}/"]  # each input runs in a folder of its own
atheris.Setup([sys.argv[0], str(corpus.resolve()), *options, *sys.argv[3:]], lambda data: feed(target, data))
atheris.Fuzz()
