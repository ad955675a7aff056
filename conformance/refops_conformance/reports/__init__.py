"""A report in each format. Each module renders text, and only `folder` writes files."""
