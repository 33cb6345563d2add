"""The pytest plugin. Every run of pytest loads it, so it imports the rest of ltolink only for tests that use it."""

from __future__ import annotations

import sys
from collections.abc import Generator
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from pathlib import Path

    from ldplugin.testing.bench import Bench

_COMPILER = "ltolink_compiler"
_ALL = "all"


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("ltolink")
    group.addoption(
        "--ltolink-compiler",
        action="append",
        default=[],
        metavar="CC",
        help="run tests that use the ltolink fixture with this C compiler; may repeat; 'all' is every one on PATH",
    )
    group.addoption("--ltolink-update", action="store_true", help="write ltolink's snapshots instead of comparing")


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers", "ltolink_compilers(*names): run the test with each of these C compilers, or with every installed one"
    )


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    if _COMPILER not in metafunc.fixturenames:
        return
    chosen = metafunc.config.getoption("--ltolink-compiler")
    marker = metafunc.definition.get_closest_marker("ltolink_compilers")
    names = chosen if marker is None else marker.args or chosen or [_ALL]
    if names:
        from ldplugin.testing.compilers import installed_compilers

        compilers = [path for name in names for path in (installed_compilers() if name == _ALL else [name])] or ["gcc"]
        compilers = list(dict.fromkeys(compilers))
        metafunc.parametrize(_COMPILER, compilers, ids=[path.rpartition("/")[2] for path in compilers])


@pytest.fixture
def ltolink_compiler() -> str:
    """The C compiler that the `ltolink` fixture runs. Override it to choose another."""
    return "gcc"


@pytest.fixture
def ltolink(request: pytest.FixtureRequest, tmp_path: Path, ltolink_compiler: str) -> Bench:
    """Compiles, archives and links in a folder of the test's own."""
    from ldplugin.testing.bench import Bench
    from ldplugin.testing.snapshots import Snapshots

    named = ltolink_compiler in request.config.getoption("--ltolink-compiler")
    return Bench(tmp_path, ltolink_compiler, Snapshots(request, _COMPILER), required=named)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(
    item: pytest.Item, call: pytest.CallInfo[None]
) -> Generator[None, pytest.TestReport, pytest.TestReport]:
    report = yield
    if report.failed and call.excinfo is not None and "ldplugin.nouns.result" in sys.modules:
        from ldplugin.testing.failures import add_reasons

        add_reasons(item, call.excinfo, report)
    return report
