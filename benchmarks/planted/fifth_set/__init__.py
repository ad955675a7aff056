"""The fifth set: two more faults in each operator of the fourth, written blind to the checkers."""
