"""Finding and running the real tools that the tests hold ltolink against."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

TESTDATA = Path(__file__).parent.parent / "testdata"
MAJORS = (11, 12, 13, 14, 15, 16)


def need(tool):
    """The path of a tool. Without it the test skips on a user's machine, and fails in CI."""
    path = shutil.which(tool)
    if path is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{tool} is not installed")
    return path


def run(*command, cwd=None, check=True, **options):
    """Runs a command and returns its CompletedProcess, with text output."""
    options.setdefault("timeout", 120)
    result = subprocess.run(
        [str(word) for word in command], cwd=cwd, capture_output=True, text=True, errors="replace", **options
    )
    assert not check or result.returncode == 0, f"{' '.join(map(str, command))}\n{result.stdout}{result.stderr}"
    return result


def gcc(major, tool="gcc"):
    """The path of `gcc`, `g++` or `gcc-ar` of one release: Debian's, or conda-forge's under $LTOLINK_TOOLS."""
    tools = os.environ.get("LTOLINK_TOOLS")
    found = sorted(Path(tools).glob(f"gcc-{major}/bin/*-linux-gnu-{tool}")) if tools else []
    return str(found[0]) if found else need(f"{tool}-{major}")


def ltolink(*arguments, cwd=None, check=True, **options):
    """Runs the installed command."""
    return run(Path(sys.executable).with_name("ltolink"), *arguments, cwd=cwd, check=check, **options)
