"""A first definition for a Stan program, as `qoicheck init` writes it."""
