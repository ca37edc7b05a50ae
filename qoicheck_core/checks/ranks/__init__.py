"""What the kinds that rank share: scores, tests of uniformity and the verdict."""
