"""Compares the log density that `prior` and `response` imply with the program's."""
