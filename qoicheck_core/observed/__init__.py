"""The checks on observed data: predictive checks, holdout, cross-validation and sensitivity."""
