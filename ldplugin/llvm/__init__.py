"""LLVM bitcode and text IR."""
