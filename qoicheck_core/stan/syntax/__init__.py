"""A Stan program as a tree: parsed once, typed, searched, rewritten and printed back."""
