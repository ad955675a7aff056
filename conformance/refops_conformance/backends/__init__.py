"""The runtimes that can be checked. Only worker processes import the modules in here."""
