"""The plugin, as a user's run of pytest meets it."""

import os
import sys
import textwrap

import pytest
from toolchain import gcc, need, run

PROGRAM = """
from ldplugin import Resolution, link
from ldplugin.scenario import Function, Object

FILES = [
    Object("a.o", [Function("main", calls=["f", "g"]), Function("f", binding="weak")]),
    Object("b.o", [Function("f"), Function("g")]),
]
"""


def pytest_on(folder, source, *options, **settings):
    (folder / "test_user.py").write_text(source)
    return run(
        sys.executable, "-m", "pytest", "-p", "no:hypothesispytest", *options, cwd=folder, check=False, **settings
    )


def test_a_run_that_does_not_use_it_imports_only_the_plugin(tmp_path):
    source = """
        import sys
        def test_it():
            loaded = {name for name in sys.modules if name.startswith(("ldplugin", "resolution", "pydantic"))}
            assert loaded == {"ldplugin", "ldplugin.testing", "ldplugin.testing.plugin"}
    """
    done = pytest_on(tmp_path, textwrap.dedent(source))
    assert "1 passed" in done.stdout, done.stdout


def test_failures_come_with_reasons(tmp_path):
    source = """
        def test_symbol(ltolink):
            result = ltolink.link(*FILES)
            result.symbol("g")
            assert result.symbol("f").file == "a.o"

        def test_whole_link_without_the_fixture():
            result = link(*FILES, Object("c.o", [Function("g")]))
            assert not result.failed

        def test_unrelated():
            assert 1 == 2
    """
    printed = pytest_on(tmp_path, PROGRAM + textwrap.dedent(source), env=os.environ | {"PATH": ""}).stdout
    _, symbol, whole = printed.split("ltolink: why")
    assert "b.o wins, since a strong definition beats a weak one" in symbol
    assert "only definition" not in symbol  # g is not in the assertion
    assert "duplicate" in whole and "c.o" in whole


def test_snapshots(tmp_path):
    source = PROGRAM + "def test_plan(ltolink):\n    ltolink.snapshot(ltolink.link(*FILES, partition='%s'))\n"
    assert "there is no snapshot" in pytest_on(tmp_path, source % "1to1").stdout
    assert pytest_on(tmp_path, source % "1to1", "--ltolink-update").returncode == 0
    kept = tmp_path / "__snapshots__/test_user/test_plan.plan"
    kept.write_bytes(kept.read_bytes().replace(b"\n", b"\r\n"))
    assert pytest_on(tmp_path, source % "1to1").returncode == 0
    changed = pytest_on(tmp_path, source % "one").stdout
    assert "-  f (b.o, promoted)" in changed and "+  f (b.o, local)" in changed


def test_every_installed_compiler_shares_a_snapshot(tmp_path):
    source = """
        import pytest
        @pytest.mark.parametrize("algorithm", ["1to1"])
        def test_cxx(ltolink, algorithm):
            a = ltolink.compile("a.cc", "int f(int); int main() { return f(1); }")
            b = ltolink.compile("b.cc", "int f(int n) { static int calls; return calls += n; }")
            result = ltolink.link(a, ltolink.archive("libb.a", b), partition=algorithm)
            assert result.symbol("f(int)") is result.symbol("f")
            ltolink.snapshot(result)
    """
    folders = [os.path.dirname(gcc(major)) for major in (13, 16)]
    environment = os.environ | {"PATH": os.pathsep.join([os.environ["PATH"], *folders])}
    pytest_on(tmp_path, textwrap.dedent(source), "--ltolink-update", f"--ltolink-compiler={gcc(12)}")
    done = pytest_on(tmp_path, textwrap.dedent(source), "--ltolink-compiler=all", "-v", env=environment)
    assert done.returncode == 0 and done.stdout.count("PASSED") >= 3, done.stdout


def test_missing_compilers(tmp_path):
    source = "def test_it(ltolink):\n    ltolink.compile('a.c', 'int a;')\n"
    assert "1 skipped" in pytest_on(tmp_path, source, env=os.environ | {"PATH": ""}).stdout
    assert "gcc-99 is not installed" in pytest_on(tmp_path, source, "--ltolink-compiler=gcc-99").stdout


def test_a_compiler_error_fails_the_test(ltolink):
    need("gcc")
    with pytest.raises(pytest.fail.Exception, match=r"(?s)-c a\.c -o a\.o failed:.*error"):
        ltolink.compile("a.c", "int a = ;")
