"""The runtimes that can be checked. Only worker processes import a runtime."""
