"""Ordinary ELF objects, as a preview of what LTO would see."""
