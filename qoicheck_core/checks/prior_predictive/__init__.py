"""The prior predictive check: what data the prior expects."""
