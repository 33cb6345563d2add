"""The two packages, and the one direction between them."""

import ast
from pathlib import Path

ALLOWED = {"resolution", "librt", "mypy_extensions", "pymetis"}
PURE_STANDARD = "__future__ bisect collections enum fnmatch functools heapq itertools math operator re typing"


def test_resolution_touches_no_file_and_no_format():
    imported = set()
    for path in (Path(__file__).parent.parent / "resolution").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import):
                imported |= {alias.name.partition(".")[0] for alias in node.names}
            elif isinstance(node, ast.ImportFrom):
                imported.add(node.module.partition(".")[0])
            elif isinstance(node, ast.Name):
                assert node.id not in ("open", "print"), path
    assert imported - ALLOWED - set(PURE_STANDARD.split()) == set()
