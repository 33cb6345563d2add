"""The `ltolink` command."""
