"""The first set of planted faults, one module per kind."""
