"""Splitting the program into LTRANS partitions."""
