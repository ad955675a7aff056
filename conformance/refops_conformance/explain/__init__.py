"""What a subscript takes from a shape, and how each dialect spells it."""
