"""Graph faults, each modelled on a rule or a planner of a real optimiser or runtime."""
