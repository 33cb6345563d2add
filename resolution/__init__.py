"""The decisions of a link. Nothing here reads a file or knows a file format."""
