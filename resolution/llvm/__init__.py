"""LLVM IR as data, and the decisions that LLVM makes about it at link time."""
