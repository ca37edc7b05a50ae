"""The kinds of check, each in a folder, and what they share."""
