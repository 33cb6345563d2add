"""The API runs in the caller's process, whose collector and signals are the caller's."""

import sys

from programs import Program
from toolchain import run

# Each block stands for a large link, and its list for a result that holds a cycle.
LARGE_LINKS = """
import gc, weakref
from ldplugin.collector import collector_paused
class Result(list): pass
def large_link():
    with collector_paused():
        result = Result([[] for _ in range(300_000)])
        result.append(result)
    return weakref.ref(result)
def full_runs(): return gc.get_stats()[-1]["collections"]
"""


def printed(script, **where):
    return run(sys.executable, "-c", script, **where).stdout.split()


def test_the_first_large_result_is_not_walked_but_a_later_link_frees_it():
    script = """
gc.unfreeze()  # Python 3.12 starts with objects of its own frozen
before, first = full_runs(), large_link()
print(full_runs() - before, gc.get_freeze_count(), len(gc.get_objects(0)) < 1000, first() is None)
large_link()
print(first() is None, gc.isenabled())
"""
    assert printed(LARGE_LINKS + script) == ["0", "0", "True", "False", "True", "True"]


def test_what_the_caller_froze_stays_frozen():
    assert printed(LARGE_LINKS + "gc.freeze(); large_link(); print(gc.get_freeze_count() > 0)") == ["True"]


def test_a_command_is_linked_or_refused_where_sigchld_is_ignored(tmp_path):
    command = Program({"a.c": "int main(void) { return 0; }"}, "").build(tmp_path, 12)
    script = f"""
import signal, ldplugin
signal.signal(signal.SIGCHLD, signal.SIG_IGN)
print(len(ldplugin.link(command={command!r}).partitions))
try: ldplugin.link(command={[*command, "-fno-such-option"]!r})
except ldplugin.LtolinkError as error: print("-fno-such-option" in str(error))
"""
    assert printed(script, cwd=tmp_path) == ["1", "True"]
