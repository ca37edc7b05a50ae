"""Simulation-based calibration and the QOI-Check."""
