"""The calibration check: from a definition to ranks, and from ranks to a result."""
