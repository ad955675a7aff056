"""Graph faults sampled from the slips that optimisers, compilers and shape inference make."""
