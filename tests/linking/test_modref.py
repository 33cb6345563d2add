"""A caller in one partition is optimised with what a function in another is known to leave alone."""

import pytest
from programs import Program
from toolchain import MAJORS, ltolink

CALLER = """
#include <stdio.h>
void store(int *), swap_and_clear(int *, int *, int *, int); short kept = 1; void never_defined(void);
int main(int argc, char **argv) {
  int written = 1, first = 1, second = 1, third = 3;
  kept = 7; store(&written);
  if (kept != 7) never_defined();
  swap_and_clear(&first, &second, &third, argc);
  if (__GNUC__ >= 12 && third != 3) never_defined();
  printf("%d %d %d\\n", written, first, second);
}
"""
CALLEES = """
extern short kept; short *volatile escaped = &kept;
__attribute__((noinline, noclone)) void store(int *to) { *to = 5; }
__attribute__((noinline, noclone)) void swap_and_clear(int *a, int *b, int *c, int depth) {
  if (depth && c) { swap_and_clear(b, a, c, depth - 1); ++*escaped; } else *a = 0;
}
"""


@pytest.mark.parametrize("major", MAJORS)
def test_stores_are_neither_overlooked_nor_invented(major, tmp_path):
    program = Program({"a.c": CALLER, "b.c": CALLEES}, prints="5 1 0\n")
    command = program.build(tmp_path, major, ["-O2"])
    ltolink("--emit=program", "--", *command, "-flto-partition=max", "-fchecking", "-o", "out", cwd=tmp_path)
    assert program.output_of(tmp_path, major, "out") == program.prints
