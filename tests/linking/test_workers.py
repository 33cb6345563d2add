"""Jobs that are shared out are each done once, a worker's error is raised in the caller, and no result differs."""

import os
import subprocess
import sys
import tomllib

import pytest
from programs import PROGRAMS, Program
from toolchain import TESTDATA, run

from ldplugin.inputs.elf import ElfFile

SCRIPT = """
import os, sys
from ldplugin.workers import Workers
parent, count, failing = os.getpid(), int(sys.argv[1]), int(sys.argv[2])
def job(index):
    if index == failing:
        raise ValueError(f"job {index}, in the {'parent' if os.getpid() == parent else 'worker'}")
    os.write(1, b"%d\\n" % index)
with Workers(3) as workers:
    workers.share_out(job, [5000 + 3000 * (index % 7) for index in range(count)], lambda: os.write(1, b"own\\n"))
"""


def shared_out(count, failing=-1, setting=""):
    """In a process of its own, since one with threads does not fork."""
    command = [sys.executable, "-c", setting + SCRIPT, str(count), str(failing)]
    return subprocess.run(command, capture_output=True, text=True)


@pytest.mark.parametrize("count", [0, 1, 2, 50, 3000])
def test_each_job_is_done_once(count):
    assert sorted(shared_out(count).stdout.split()) == sorted(["own", *map(str, range(count))])


@pytest.mark.parametrize("failing", [0, 20, 49])
def test_an_error_is_raised_in_the_caller(failing):
    assert shared_out(50, failing).stderr.endswith(f"ValueError: job {failing}, in the parent{os.linesep}")


NO_PROCESSES = """
import os
def fork(): raise BlockingIOError
os.fork = fork
"""
NO_WAITING = "import signal; signal.signal(signal.SIGCHLD, signal.SIG_IGN)"


@pytest.mark.parametrize("setting", [NO_PROCESSES, NO_WAITING])
def test_the_caller_works_alone_where_it_cannot_have_children(setting):
    done = shared_out(50, setting=setting)
    assert (done.stdout.split(), done.stderr) == (["own", *map(str, range(50))], "")


# The command, with workers even for the smallest input. It prints how many it started.
EAGER = """
import sys
from ldplugin import workers
from ldplugin.cli.main import main
started, start = [], workers._start
workers.Workers.helpers_for = lambda self, work, worth_a_fork: self._processes - 1
workers._start = lambda work: started.append(work) or start(work)
status = main(sys.argv[1:])
print(len(started), file=sys.stderr)
sys.exit(status)
"""
CASES = tomllib.loads((TESTDATA / "folding.toml").read_text())
SAMPLES = PROGRAMS | {"addresses": Program(CASES["addresses"]["files"], "")}


def linked_with(jobs, command, folder, setting=""):
    words = ["-c", setting + EAGER, f"--jobs={jobs}", "--", *command, "-o", "out"]
    done = run(sys.executable, *words, cwd=folder, check=False)
    files = {path.name: path.read_bytes() for path in folder.glob("out.*")}
    *said, started = done.stderr.splitlines()
    return (done.returncode, done.stdout, said, files), int(started)


@pytest.mark.parametrize("name", [name for name, program in SAMPLES.items() if program.since <= 12])
def test_workers_change_no_output(name, tmp_path):
    command = SAMPLES[name].build(tmp_path, 12, ["-O2", "-g"])
    (alone, none), (together, some) = linked_with(1, command, tmp_path), linked_with(3, command, tmp_path)
    assert together == alone
    assert alone[0] == none == 0 < some


# From the given one on, each worker dies before it has sent anything.
DYING = """
import os
real_fork, forks = os.fork, []
def fork():
    forks.append(None)
    return real_fork() or (os._exit(1) if len(forks) >= {} else 0)
os.fork = fork
"""


@pytest.mark.parametrize(
    "setting", [NO_PROCESSES, *map(DYING.format, (1, 2, 3))], ids=["none", "trees", "twins", "files"]
)
def test_the_work_of_a_lost_worker_is_done_again(setting, tmp_path):
    command = [*SAMPLES["addresses"].build(tmp_path, 12, ["-O2"]), "-flto-partition=max"]
    (alone, _), (together, started) = linked_with(1, command, tmp_path), linked_with(2, command, tmp_path, setting)
    assert together == alone
    assert "folded" in alone[1] and started


def test_a_worker_that_meets_damage_leaves_the_error_to_the_caller(tmp_path):
    command = SAMPLES["addresses"].build(tmp_path, 12, ["-O2"])
    data = (tmp_path / "b.o").read_bytes()
    elf = ElfFile("b.o", data)
    [decls] = elf.sections_named(".gnu.lto_.decls")
    middle = elf.section_offset(decls) + elf.section_size(decls) // 2
    (tmp_path / "b.o").write_bytes(data[:middle] + bytes(64) + data[middle + 64 :])
    (alone, _), (together, started) = linked_with(1, command, tmp_path), linked_with(2, command, tmp_path)
    assert together == alone
    assert alone[0] == 2 and "b.o" in alone[2][0] and started
