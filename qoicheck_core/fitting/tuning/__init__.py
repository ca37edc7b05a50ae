"""Quick ways to warm up NUTS, and the choice among them."""
