"""Graph faults, each a rule that real optimisers have with a slip of a kind that they ship."""
