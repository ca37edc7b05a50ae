"""Pure functions of arrays: ranks, uniformity, multiplicity and convergence."""
