"""Symbol resolution, as GNU ld, gold, mold or lld would do it.

inputs.py says what goes in, and `resolve` in link.py runs it. The differences between linkers are in policy.py.
"""
