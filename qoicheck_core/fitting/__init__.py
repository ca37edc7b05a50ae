"""Fits by NUTS on either engine: the rules that each must meet, and the tuning that is quick."""
