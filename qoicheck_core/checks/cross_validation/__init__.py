"""Cross-validation, by PSIS-LOO or by folds."""
