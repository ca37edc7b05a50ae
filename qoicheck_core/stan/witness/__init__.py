"""Confirms stanli's values on its plain interpreter, since some of its rewrites are wrong."""
