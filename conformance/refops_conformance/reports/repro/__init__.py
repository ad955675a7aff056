"""A finding as one script that needs no other file and no refops."""
