"""The plots of the checks on observed data, after those of bayesplot."""
