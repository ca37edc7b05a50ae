"""Reference grids: their statements, and the shapes of values on them."""
