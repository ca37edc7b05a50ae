"""The plots of checks on real data."""
