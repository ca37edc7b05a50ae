"""A definition compiled: its names, their graph, and its evaluation on each side."""
