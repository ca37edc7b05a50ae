"""Sensitivity to the prior, by power-scaling and by refitting alternatives."""
