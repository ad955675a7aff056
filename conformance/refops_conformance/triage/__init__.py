"""From many failed cases to one finding per cause.

A trait is a fact that sets a case apart from the plainest one of its operator. The shrinker
removes every trait that it can, and never adds one. Those that remain are the signature of the
cause, and any other failure that has them all is put down to it.
"""
