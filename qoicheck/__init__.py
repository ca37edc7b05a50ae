"""Checks that a quantity of interest from a Stan model is computed correctly."""
