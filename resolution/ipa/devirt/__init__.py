"""Which functions a virtual call can reach."""
