"""Graph faults, each modelled on a pass that a real optimiser has and on a slip that one made."""
