"""For tests: the pytest plugin (`plugin`), what its fixture gives (`bench`), and Hypothesis `strategies`.

Every pytest run imports this package, so it imports nothing.
"""
