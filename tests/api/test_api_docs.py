"""The examples of the manual's pages on the API, run as they are written."""

import doctest
import os
import re
import sys
from pathlib import Path

import pytest
from toolchain import need, run

DOCS = Path(__file__).parents[2] / "docs"


def blocks(page):
    return re.findall(r"(?ms)^```(\w+)\n(.*?)^```$", (DOCS / page).read_text())


def save_named(found, folder):
    """A block that starts with a file's name is that file."""
    for language, text in found:
        if language in ("c", "toml"):
            (folder / text.split()[1]).write_text(text)


@pytest.mark.parametrize("page", ["python.md", "scenarios.md", "report.md"])
def test_page(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    save_named(blocks("python.md") + blocks(page), tmp_path)
    run(need("gcc"), "-O0", "-flto", "-c", "main.c", "util.c")
    names, ran = {}, 0
    for language, text in blocks(page):
        if language == "pycon":
            test = doctest.DocTestParser().get_doctest(text, names, page, None, 0)
            failed, attempted = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(test, clear_globs=False)
            assert not failed
            names, ran = test.globs, ran + attempted
        for command, expected in re.findall(r"(?ms)^\$ (.*?)\n(.*?)(?=^\$ |\Z)", text) if language == "console" else []:
            printed = run("sh", "-c", command).stdout
            assert doctest.OutputChecker().check_output(expected, printed, doctest.ELLIPSIS), printed
    assert ran


def test_pytest_page(tmp_path):
    need("gcc")
    found = blocks("pytest.md")
    (tmp_path / "test_page.py").write_text("\n".join(text for language, text in found if language == "python"))
    run(sys.executable, "-m", "pytest", "--ltolink-update", "-k", "plan_stays", cwd=tmp_path)
    [snapshot] = (tmp_path / "__snapshots__" / "test_page").iterdir()
    assert (snapshot.name, snapshot.read_text()) == ("test_plan_stays.plan", dict(found)["text"])
    assert re.search(r"= \d+ passed in", run(sys.executable, "-m", "pytest", cwd=tmp_path).stdout)
