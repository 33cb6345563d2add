"""A link as its user sees it: views over the passes' records, made as they are asked for."""
