"""The second set of planted faults, written without sight of the checkers."""
