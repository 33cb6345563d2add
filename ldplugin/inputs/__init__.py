"""From a link command to resolved symbols: options, scripts, archives and ELF. load.py is the way in."""
