"""Runs Stan's statements in NumPy, for many draws and all of a loop's rounds at once.

Each draw, or each round within each draw, is a lane. An array's first axis is the lane, so the
language's functions and distributions serve as they are.
"""
