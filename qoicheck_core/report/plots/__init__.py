"""The plots, which kinds of check name."""
