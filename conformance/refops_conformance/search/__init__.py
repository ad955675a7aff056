"""The families of cases that every operator has."""
