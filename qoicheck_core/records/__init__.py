"""What every kind of check stores and returns."""
