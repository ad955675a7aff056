"""Graph faults, each a rule that a real optimiser or memory planner has, with one slip."""
