"""Merging named structs across modules."""

import pytest
from llvm_oracles import MAJORS, plan
from llvm_samples import compile_texts

from ldplugin.llvm.text import TextUnit
from resolution.llvm.structs import merge_structs, struct_mismatches


def merged(*texts):
    return merge_structs([TextUnit(f"{number}.ll", text).module for number, text in enumerate(texts)])


def groups(*texts):
    return sorted([f"{module.name[0]}:{type.name}" for module, type in each.copies] for each in merged(*texts))


def test_recursive_types_merge_whatever_their_numbers():
    first = "%a = type { i32, %b* }\n%b = type { %a*, %b* }"
    second = "%b.7 = type { %a.1.2*, %b.7* }\n%a.1.2 = type { i32, %b.7* }"
    assert groups(first, second) == [["0:a", "1:a.1.2"], ["0:b", "1:b.7"]]


def test_a_definition_completes_an_opaque_type():
    first, second = "%s = type opaque\n%user = type { %s* }", "%s = type { i8 }\n%user = type { %s* }"
    assert groups(first, second) == [["0:user", "1:user"], ["1:s", "0:s"]]
    assert struct_mismatches(merged(first, second)) == []


def test_a_difference_splits_every_type_around_it_but_is_reported_once():
    text = "%inner = type { i32 }\n%middle = type { %inner* }\n%outer = type { [2 x %middle] }"
    texts = text, text.replace("i32", "i64")
    assert len(groups(*texts)) == 6
    [found] = struct_mismatches(merged(*texts))
    assert (found.severity, found.message) == ("note", "%inner is { i32 } in 0.ll, but { i64 } in 1.ll")


@pytest.mark.parametrize(
    ("other", "differs"), [("<{ i8, i8* }>", True), ("{ i8, i32* }", True), ("{ i8 }", True), ("{ i8, ptr }", False)]
)
def test_what_counts_as_a_difference(other, differs):
    assert len(struct_mismatches(merged("%s = type { i8, i8* }", f"%s.3 = type {other}"))) == differs


@pytest.mark.parametrize("major", MAJORS)
def test_a_shared_variable_makes_it_a_warning_and_templates_are_left_alone(tmp_path, major):
    common = "template <class T> struct Box { T item; T get() { return item; } };"
    sources = {
        "a.cc": common + "struct Config { int level; } config; Box<int> a; int f() { return a.get(); }",
        "b.cc": common + "extern struct Config { long tag; int level; } config; Box<char> b;"
        "int main() { return config.level + b.get(); }",
    }
    compile_texts(major, tmp_path, sources, "-flto")
    link = plan(tmp_path / "a.o", tmp_path / "b.o")
    [found] = [each for each in link.diagnostics if each.code == "struct-mismatch"]
    assert (found.severity, found.symbols) == ("warning", ("config",))
    assert found.message.startswith("%struct.Config is { i32 } in ")
