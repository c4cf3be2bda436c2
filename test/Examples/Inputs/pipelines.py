"""Writes inputs for the pipeline examples into a folder, with results computed without vyre."""

import sys
from collections import deque
from pathlib import Path

import numpy as np

folder = Path(sys.argv[1])
folder.mkdir(parents=True, exist_ok=True)
random = np.random.default_rng(4)


def save(**arrays):
    for name, array in arrays.items():
        np.save(folder / f"{name}.npy", array)


def activate():
    x = random.normal(size=1003).astype(np.float32)
    v = x.astype(np.float64) - 0.5
    save(x=x, activated=v * (1 + np.tanh(np.sqrt(2 / np.pi) * (v + 0.044715 * v**3))))
    save(normalized=(x - x.min()) / (x.max() - x.min()), extremes=np.array([x.min(), x.max()]))


def heat():
    """Solves the linear system directly."""
    plate = random.random((9, 12)).astype(np.float32)
    h, w = plate.shape
    system, known = np.eye(h * w), plate.astype(np.float64).ravel()
    for y in range(1, h - 1):
        for x in range(1, w - 1):
            at = y * w + x
            system[at, [at - 1, at + 1, at - w, at + w]] = -0.25
            known[at] = 0
    save(plate=plate, steady=np.linalg.solve(system, known).reshape(h, w))


def bfs():
    """A random part for wide frontiers, a path for many levels, and nodes that nothing reaches."""
    edges = [list(random.integers(0, 701, size=random.integers(1, 5))) for _ in range(700)]
    edges[0].append(700)
    edges += [[node + 1] for node in range(700, 730)] + [[]] + [[0]] * 5
    distance = {0: 0}
    queue = deque([0])
    while queue:
        node = queue.popleft()
        for target in edges[node]:
            if target not in distance:
                distance[target] = distance[node] + 1
                queue.append(target)
    save(
        first=np.cumsum([0] + [len(each) for each in edges]),
        targets=np.array([target for each in edges for target in each]),
        distance=np.array([distance.get(node, 2**32 - 1) for node in range(len(edges))]),
    )


def collatz():
    def steps(value):
        return 0 if value == 1 else 1 + steps(3 * value + 1 if value % 2 else value // 2)

    save(steps=np.array([steps(value) for value in range(1, 1001)]))


activate()
heat()
bfs()
collatz()
