"""The interprocedural passes of GCC's whole-program analysis (WPA) that decide what is left to partition."""
