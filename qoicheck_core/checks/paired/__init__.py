"""Sets two quantities against each other at the same draw, where only a grid's noise is left."""
