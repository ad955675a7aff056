"""The seventh set: more faults that need two or more nodes, written blind to the checkers."""
