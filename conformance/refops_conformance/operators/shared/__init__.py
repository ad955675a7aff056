"""What the folders of several operators use."""
