"""The versions that decide what a seed draws.

NumPy does not keep its random streams between releases: 2.6 draws other binomials than 2.4.
"""

from importlib.metadata import version

# They are read at once, since a process that is confined may not be able to.
VERSIONS = frozendict({name: version(name) for name in ("qoicheck", "numpy", "scipy", "stanli")})
DRAWN_WITH = ", ".join(f"{name} {number}" for name, number in VERSIONS.items())
