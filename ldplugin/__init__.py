"""ltolink: a linker-plugin simulator."""
