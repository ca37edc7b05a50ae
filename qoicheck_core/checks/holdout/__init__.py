"""The holdout predictive check: whether the fit predicts rows that it has not seen."""
