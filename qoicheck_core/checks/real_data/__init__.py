"""What the kinds on real data share: a fit, its predictions and their statistics."""
