"""Plan a run, share it out among jobs, and gather what they find. Nothing here prints."""
