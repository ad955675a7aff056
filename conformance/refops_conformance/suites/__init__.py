"""What to try: the families of cases of each operator."""
