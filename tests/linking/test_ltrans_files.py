"""LTRANS files, GCC's and ours, go through the reader that objects do."""

import json

import pytest
from oracle import PLAIN
from programs import PROGRAMS
from toolchain import MAJORS, ltolink, run

from ldplugin.gcc.program import Program
from ldplugin.gcc.unit import units_of
from ldplugin.inputs.elf import ElfFile

SPLIT = ["-flto-partition=1to1"]


def read_back(path):
    program = Program(units_of(ElfFile(path.name, path.read_bytes())))
    program.read_nodes()
    program.read_calls()
    return program


def facts(path):
    """What LTRANS acts on."""
    fields = (
        "definition analyzed public external weak comdat visibility readonly addressable externally_visible local "
        "address_taken alias thunk section comdat_group resolution initializer "
        "static_constructor init_priority tls_model writeonly"
    )
    return {
        (node.name, field, str(value))
        for node in read_back(path).table.nodes
        for field, value in [
            *[(field, getattr(node, field)) for field in fields.split()],
            ("calls", sorted(edge.callee.name for edge in node.callees)),
            ("references", sorted((reference.referred.name, reference.use) for reference in node.references)),
        ]
        # GCC also finds the functions that are `const`. For a function, `address_taken` is the flag that counts.
        if not (node.is_function and field in ("readonly", "addressable"))
    }


@pytest.mark.parametrize("major", MAJORS)
@pytest.mark.parametrize("name", ["statics", "variables", "classes", "aliases", "thread_local"])
def test_our_files_say_what_gccs_do(name, major, tmp_path):
    command = [*PROGRAMS[name].build(tmp_path, major), *SPLIT]
    run(*command, "-save-temps", "-o", "real", cwd=tmp_path)
    ltolink("--", *command, "-o", "ours", cwd=tmp_path)
    real = sorted(tmp_path.glob("real.ltrans[0-9].o"))
    assert len(real) > 1
    for path in real:
        assert facts(tmp_path / path.name.replace("real", "ours")) == facts(path)


def test_the_list_is_gccs(tmp_path):
    command = [*PROGRAMS["statics"].build(tmp_path, 12, PLAIN), *SPLIT]
    run(*command, "-save-temps", "-o", "out", cwd=tmp_path)
    real = (tmp_path / "out.ltrans.out").read_text()
    ltolink("--", *command, "-o", "out", cwd=tmp_path)
    assert (tmp_path / "out.ltrans.out").read_text() == real
    assert len(json.loads((tmp_path / "out.json").read_text())["partitions"]) == real.count(".o\n") == 3
