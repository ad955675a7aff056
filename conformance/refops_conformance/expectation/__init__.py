"""What the specification says a whole graph returns."""
