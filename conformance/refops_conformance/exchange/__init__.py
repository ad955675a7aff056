"""Check a runtime in another language: export cases as files, and judge the files it writes."""
