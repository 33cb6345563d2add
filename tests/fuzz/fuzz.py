"""Fuzzes one parser with atheris: `python tests/fuzz/fuzz.py TARGET CORPUS [-max_total_time=600 ...]`.

It needs the uncompiled source (`pip install -e . atheris`), which is what atheris can instrument. Put each finding in
testdata/findings/TARGET: the tests replay those on the compiled build.
"""

import sys
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["ldplugin", "resolution"]):
    from fuzz_targets import TARGETS, feed

    target = TARGETS[sys.argv[1]]()
    for data in target.seeds:  # much is imported only when it is first needed
        feed(target, data)

corpus = Path(sys.argv[2])
corpus.mkdir(parents=True, exist_ok=True)
for number, data in enumerate(target.seeds):
    (corpus / f"seed-{number}").write_bytes(data)
atheris.Setup([sys.argv[0], str(corpus.resolve()), "-timeout=20", *sys.argv[3:]], lambda data: feed(target, data))
atheris.Fuzz()
