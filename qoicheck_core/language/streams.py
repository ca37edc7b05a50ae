"""Random streams named by their purpose, so that no draw depends on the order of the work."""

import hashlib
import json

import numpy as np


def stream(seed: int, replicate: int, *purpose: str) -> np.random.Generator:
    digest = hashlib.sha256(json.dumps([seed, replicate, *purpose]).encode()).digest()
    return np.random.Generator(np.random.PCG64(int.from_bytes(digest)))
