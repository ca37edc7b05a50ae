"""Writes air-pollution.csv. The monitors are simulated: none of them is real."""

from pathlib import Path

import numpy as np

rng = np.random.default_rng(1)
monitors = [2000, 430, 240, 120, 90, 60, 40]
region = np.repeat(np.arange(7), monitors)
country = 15 * region + rng.integers(15, size=len(region))
level = np.array([2.3, 3.7, 2.9, 2.6, 3.3, 3.8, 2.8])[region] + rng.normal(0, 0.25, 105)[country]
x = rng.normal(level, 0.35)
intercept, slope = rng.normal(1.1, 0.35, 7), rng.normal(0.7, 0.1, 7)
y = rng.normal(intercept[region] + slope[region] * x, 0.33)
cluster = 1 + np.digitize(level, np.quantile(level, [0.2, 0.45, 0.65, 0.8, 0.92]))
rows = zip(country + 1, region, cluster, np.exp(x), np.exp(y), strict=True)
lines = [f"C{c},Region {'ABCDEFG'[r]},{k},{s:.1f},{p:.1f}\n" for c, r, k, s, p in rows]
header = "country,super_region,cluster,satellite,pm25\n"
Path(__file__).with_name("air-pollution.csv").write_text(header + "".join(lines))
