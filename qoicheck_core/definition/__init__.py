"""The public format of a check, read and written."""
