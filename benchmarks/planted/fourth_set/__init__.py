"""The fourth set: faults in 24 more operators that move data, written blind to the checkers."""
