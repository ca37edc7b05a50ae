"""Whether quantities are the same at the draws of one fit."""
