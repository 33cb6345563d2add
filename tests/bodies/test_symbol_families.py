"""Families, from names alone and from real objects, and the rules that keep their members together."""

import pytest
from body_samples import opened, sample
from toolchain import MAJORS, TESTDATA, need, run

from ldplugin import link
from ldplugin.demangle import demangle
from resolution.callgraph import Node
from resolution.families import Families, bonds, broken_bonds
from resolution.partition.custom import Assigned
from resolution.partition.plan import PARTITIONERS
from resolution.variants import plain_name


def node_named(name, unit=0, public=True):
    node = Node(name.removeprefix("="), not name.startswith("="), unit)
    node.public = public
    return node


def listing(family):
    return {member.node.name: member.variant.label for member in family.members}


def test_names_of_gcc_and_clang():
    text = (TESTDATA / "bodies" / "variants.txt").read_text().partition("\n")[2]
    expected = [dict(line.split("\t") for line in paragraph.splitlines()) for paragraph in text.split("\n\n")]
    families = Families([node_named(name) for family in expected for name in family], demangle)
    assert [listing(family) for family in families.all] == [
        {name.removeprefix("="): label for name, label in family.items()} for family in expected
    ]


@pytest.mark.parametrize(
    ("demangled", "plain"),
    [
        ("std::pair<int, int> ns::Box<int>::get<char>(char) const &", "ns::Box::get"),
        ("bool operator< <int>(A<int>, A<int>)", "operator<"),
        ("A::operator()(int (*)(char)) const", "A::operator()"),
        ("A::operator unsigned int() const", "A::operator unsigned int"),
        ("operator delete[](void*)", "operator delete[]"),
        ("(anonymous namespace)::f[abi:cxx11](int)::count", "(anonymous namespace)::f::count"),
    ],
)
def test_plain_names(demangled, plain):
    assert plain_name(demangled) == plain


def test_static_symbols_of_one_name_stay_apart():
    names = [("f", 0, False), ("f.part.0", 0, False), ("f", 1, False), ("g", 0, True), ("g.isra.0", 1, False)]
    names += [("__tls_init", 0, False), ("__tls_init", 1, False), ("h.lto_priv.0", 2, True), ("h.lto_priv.1", 2, True)]
    families = Families([node_named(*name) for name in names], demangle)
    assert [len(family.members) for family in families.all] == [2, 1, 2, 1, 1, 1, 1]


@pytest.mark.parametrize("major", MAJORS)
def test_families_of_a_real_object(major):
    families = opened("shapes.cc", major, "-O0").families

    def roles(query):
        [family] = families.find(query)
        return sorted(member.variant.role for member in family.members)

    assert roles("Widget::Widget") == ["base constructor", "complete constructor"]
    assert roles("gui::Widget::~Widget()") == roles("_ZN3gui6WidgetD0Ev")
    assert set(roles("Widget::~Widget")) >= {"base destructor", "complete destructor", "deleting destructor", "thunk"}
    assert roles("Box<int>::Box") == roles("Box::Box") == roles("g*::Box::B?x") == roles("Widget::Widget")
    assert roles("scale") == roles("pick") == ["ifunc", "resolver", "version", "version"]
    assert roles("shelf") == ["", "array destructor"]
    assert roles("next_id::id") == ["", "guard"]
    assert roles("per_thread") == ["", "TLS initializer", "TLS wrapper"]
    assert families.find("idget::Widget") == [] and not families.find(".LTHUNK*")[0].name.startswith(".")


def test_names_that_clang_really_makes(tmp_path):
    source = TESTDATA / "bodies" / "shapes.cc"
    run(need("clang++-19"), "-w", "-std=c++14", "-fno-use-cxa-atexit", "-c", source, "-o", tmp_path / "s.o")
    rows = [line.split()[-2:] for line in run(need("nm"), tmp_path / "s.o").stdout.splitlines()]
    families = Families([node_named(name if kind in "TtWiU" else "=" + name) for kind, name in rows], demangle)
    [scale] = families.find("scale")
    assert set(listing(scale).values()) == {"ifunc", "resolver", "version default", "version avx2"}
    [destructor] = families.find("Widget::~Widget")
    assert len(destructor.members) == 5
    [initialization] = families.find("(static initialization)")
    assert {"initializer", "array destructor", "file constructor"} <= set(listing(initialization).values())


@pytest.mark.parametrize("major", (12, 16))
@pytest.mark.parametrize("algorithm", [*PARTITIONERS, "custom"])
def test_every_partitioner_keeps_the_bonds(algorithm, major, tmp_path):
    """Other links than `-r` dissolve their comdat groups, once they know who prevailed."""
    partition = Assigned(lambda node: node.uid) if algorithm == "custom" else algorithm
    words = ["-r", sample("shapes.cc", major, "-O0"), "-o", tmp_path / "out"]
    result = link(*words, partition=partition, params={"lto-min-partition": 1})
    assert {bond.rule for bond in bonds(result.program.table.nodes)} == {"alias", "ifunc", "thunk", "comdat group"}
    assert broken_bonds([partition.members for partition in result.plan.partitions]) == []
    assert broken_bonds([[node] for node in result.program.table.nodes]) != []
