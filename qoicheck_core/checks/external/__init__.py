"""The calibration of draws or ranks that other software made."""
