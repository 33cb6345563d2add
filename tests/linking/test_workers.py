"""Jobs that are shared out are each done once, and a worker's error is raised in the caller."""

import os
import subprocess
import sys

import pytest

SCRIPT = """
import os, sys
from ldplugin.workers import share_out
parent, count, failing = os.getpid(), int(sys.argv[1]), int(sys.argv[2])
def job(index):
    if index == failing:
        raise ValueError(f"job {index}, in the {'parent' if os.getpid() == parent else 'worker'}")
    os.write(1, b"%d\\n" % index)
share_out(job, [5000 + 3000 * (index % 7) for index in range(count)], 3, lambda: os.write(1, b"then\\n"))
"""


def shared_out(count, failing=-1):
    """In a process of its own, since one with threads does not fork."""
    return subprocess.run([sys.executable, "-c", SCRIPT, str(count), str(failing)], capture_output=True, text=True)


@pytest.mark.parametrize("count", [0, 1, 2, 50, 3000])
def test_each_job_is_done_once(count):
    assert sorted(shared_out(count).stdout.split()) == sorted(["then", *map(str, range(count))])


@pytest.mark.parametrize("failing", [0, 20, 49])
def test_an_error_is_raised_in_the_caller(failing):
    assert shared_out(50, failing).stderr.endswith(f"ValueError: job {failing}, in the parent{os.linesep}")
