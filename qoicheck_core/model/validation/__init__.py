"""The refusals of a model that cannot be what its author meant."""
