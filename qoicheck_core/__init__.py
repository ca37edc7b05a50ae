"""Definitions, expressions, engines, statistics and plots. No web, queue or database."""
