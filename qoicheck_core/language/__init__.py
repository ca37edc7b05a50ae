"""The statement and expression language of a definition."""
