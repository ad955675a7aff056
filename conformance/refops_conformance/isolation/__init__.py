"""Child processes, so that a runtime that crashes or hangs takes nothing else with it."""
