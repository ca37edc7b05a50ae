"""The plots of ranks."""
