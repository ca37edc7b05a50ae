"""A result for people to read: plots and HTML."""
