"""The third set: faults in the gathers and ScatterElements, written blind to the checkers."""
