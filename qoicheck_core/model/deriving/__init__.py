"""Derives from the Stan program the statements that a definition leaves out."""
