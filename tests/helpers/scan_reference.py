"""The protocol in plain loops over a whole array, with its numbers written out.

It shares no code with the engine, and computes in doubles and float32 as the original study did.
"""

import hashlib
import math
from itertools import product

import numpy as np


def pick(n, k):
    return list(range(n)) if n <= k else [round(i * (n - 1) / (k - 1)) for i in range(k)]


def halton(n, base):
    digits = np.base_repr(n, base)[::-1]
    return sum(int(digit) / base ** (place + 1) for place, digit in enumerate(digits))


def order(grid):
    axes = [pick(n, 7) for n in grid]
    lattice = np.array(list(product(*(range(len(axis)) for axis in axes))))
    used = []
    for n in range(1, len(lattice) + 1):
        target = [halton(n, b) * (len(axis) - 1) for b, axis in zip((2, 3, 5), axes, strict=True)]
        distance = ((lattice - target) ** 2).sum(axis=1)
        distance[used] = np.inf
        used.append(int(distance.argmin()))
    return [tuple(axes[a][lattice[i][a]] for a in range(3)) for i in used]


def runs(grid):
    a, b, left = [], [], order(grid)
    while left:
        block, left = left[:2], left[2:]
        text = "[" + ", ".join(f"({i}, {j}, {k})" for i, j, k in block) + "]"
        first, second = (
            (b, a) if int(hashlib.sha256(text.encode()).hexdigest()[:8], 16) % 2 else (a, b)
        )
        first.append(block[0])
        second.extend(block[1:])
    return {"A": a, "B": b}


def sample(values, shard, chunk, run, size):
    """The chunks by identity, and the shards visited. An empty chunk is not stored."""
    taken, visited = {}, []
    for i, j, k in runs([math.ceil(n / shard) for n in values.shape])[run]:
        if len(taken) == size:
            break
        visited.append(f"c/{i}/{j}/{k}")
        cube = values[i * shard :, j * shard :, k * shard :][:shard, :shard, :shard]
        corners = product(*(range(0, n, chunk) for n in cube.shape))
        chunks = [cube[x : x + chunk, y : y + chunk, z : z + chunk] for x, y, z in corners]
        if sum(c.any() for c in chunks) / len(chunks) < 0.05:
            continue
        for position in [p for p in pick(len(chunks), 6) if chunks[p].any()][:2]:
            if len(taken) < size:
                taken[f"c/{i}/{j}/{k}#{position}"] = chunks[position]
    return taken, visited


def metrics(chunk):
    v = chunk.astype(np.float32)
    ordered = sorted(v.ravel().tolist())
    low, high = np.interp([0.01, 0.99], np.linspace(0, 1, v.size), ordered)
    turned = [v, v.swapaxes(0, 1), v.swapaxes(0, 2)]
    nonzero = (v != 0).mean()
    dead = sum(
        not v[i].any() and (v[i - 1] != 0).mean() > 0.5 and (v[i + 1] != 0).mean() > 0.5
        for i in range(1, len(v) - 1)
    )
    return {
        "nonzero": nonzero,
        "saturation": (v == 255).mean(),
        "std": float(np.sqrt(((v - v.mean()) ** 2).mean())),
        "range": high - low,
        "gradient": sum(float(abs(t[1:] - t[:-1]).mean()) for t in turned if len(t) > 1) / 3,
        "dead": dead if nonzero > 0.5 else 0,
    }


def score(m):
    total = (
        40 * min(1, m["nonzero"] / 0.9)
        + 30 * min(1, m["gradient"] / 12)
        + 20 * min(1, m["range"] / 200)
        - 25 * min(1, m["saturation"] / 0.05)
        - min(30, 15 * m["dead"])
    )
    return float(max(0, min(100, total)))


def summary(chunks):
    each = [metrics(chunk) for chunk in chunks]
    means = {name: float(np.mean([m[name] for m in each])) for name in each[0]}
    means["dead"] = sum(m["dead"] for m in each)
    return {
        "decoded": len(each),
        "score": round(score(means), 1),
        "score_std": round(float(np.std([score(m) for m in each])), 1),
        **{name: round(value, 4) for name, value in means.items()},
    }


def pooled(a, b):
    means = {name: (a[name] + b[name]) / 2 for name in a} | {"dead": a["dead"] + b["dead"]}
    return round(score(means), 1)
