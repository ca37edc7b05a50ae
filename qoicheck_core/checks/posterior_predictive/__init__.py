"""The posterior predictive check: whether the fit replicates its data."""
