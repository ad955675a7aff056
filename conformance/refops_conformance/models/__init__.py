"""What a user's model does with indexing: its nodes, folded into patterns, and cases for each."""
