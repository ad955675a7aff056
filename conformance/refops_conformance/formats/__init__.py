"""The files that people write and keep: cases, baselines and settings."""
