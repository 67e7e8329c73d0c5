"""ZDT and DTLZ. The score is the share of a box that the points dominate. The box runs from the true front's
best values to a tenth beyond its worst."""
import math
from math import cos, pi, sin, sqrt
from typing import Callable, NamedTuple, Sequence

import numpy as np

from problem import Params, Problem, Trial, reals, vector

Point = Sequence[float]
SAMPLES = 400000


def zdt(number: int, x: Point) -> list[float]:
    mean = sum(x[1:]) / (len(x) - 1)
    first = 1 - math.exp(-4 * x[0]) * sin(6 * pi * x[0]) ** 6 if number == 6 else x[0]
    g = 1 + 9 * (mean ** 0.25 if number == 6 else mean)
    shape = 1 - (first / g) ** 2 if number in (2, 6) else 1 - sqrt(first / g)
    return [first, g * (shape - first / g * sin(10 * pi * first) if number == 3 else shape)]


def products(size: float, kept: Point, turned: Point) -> list[float]:
    """The objectives of a DTLZ front: each is a product of factors from `kept` and one from `turned`."""
    return [size * math.prod(kept[:count]) * (turned[count] if count < len(kept) else 1)
            for count in range(len(kept), -1, -1)]


def dtlz1(objectives: int, x: Point, inverted: bool = False) -> list[float]:
    place, rest = x[:objectives - 1], x[objectives - 1:]
    size = (1 + 100 * sum(1 + (value - 0.5) ** 2 - cos(20 * pi * (value - 0.5)) for value in rest)) / 2
    values = products(size, place, [1 - value for value in place])
    return [size - value for value in values] if inverted else values


def dtlz2(objectives: int, x: Point, inverted: bool = False) -> list[float]:
    angles = [value * pi / 2 for value in x[:objectives - 1]]
    size = 1 + sum((value - 0.5) ** 2 for value in x[objectives - 1:])
    values = products(size, list(map(cos, angles)), list(map(sin, angles)))
    return [size - value for value in values] if inverted else values


def dtlz5(x: Point) -> list[float]:
    g = sum((value - 0.5) ** 2 for value in x[2:])
    return dtlz2(3, [x[0], (1 + 2 * g * x[1]) / (2 * (1 + g)), *x[2:]])


def dtlz7(x: Point) -> list[float]:
    g = 1 + 9 * sum(x[2:]) / len(x[2:])
    return [x[0], x[1], 3 * (1 + g) - sum(value * (1 + sin(3 * pi * value)) for value in x[:2])]


class Front(NamedTuple):
    function: Callable[[Point], list[float]]
    dimensions: int
    best: list[float]
    worst: list[float]


def wide(number: int, objectives: int, inverted: bool) -> Front:
    function, rest, worst = (dtlz1, 5, 0.5) if number == 1 else (dtlz2, 10, 1.0)
    return Front(lambda x: function(objectives, x, inverted), objectives - 1 + rest, [0] * objectives,
                 [worst] * objectives)


FEW = {
    "zdt1": Front(lambda x: zdt(1, x), 8, [0, 0], [1, 1]),
    "zdt2": Front(lambda x: zdt(2, x), 8, [0, 0], [1, 1]),
    "zdt3": Front(lambda x: zdt(3, x), 8, [0, -0.7734], [0.8518, 1]),
    "zdt6": Front(lambda x: zdt(6, x), 5, [0.2808, 0], [1, 0.9212]),
    "dtlz2-2": Front(lambda x: dtlz2(2, x), 8, [0, 0], [1, 1]),
    "dtlz2-3": Front(lambda x: dtlz2(3, x), 8, [0, 0, 0], [1, 1, 1]),
    "dtlz5-3": Front(dtlz5, 8, [0, 0, 0], [sqrt(0.5), sqrt(0.5), 1]),
    "dtlz7-3": Front(dtlz7, 8, [0, 0, 2.614], [0.8594, 0.8594, 6]),
}
MANY = {f"{'inverted-' * inverted}dtlz{number}-{objectives}": wide(number, objectives, inverted)
        for objectives in (5, 8) for number in (1, 2) for inverted in (False, True)}


def exact_volume(points: Sequence[Point]) -> float:
    """What points within the unit cube dominate of it, summed over slices of the last objective."""
    if len(points[0]) == 1:
        return 1 - min(point[0] for point in points)
    ordered = sorted(points, key=lambda point: point[-1])
    tops = [point[-1] for point in ordered[1:]] + [1]
    return sum((top - ordered[index][-1]) * exact_volume([point[:-1] for point in ordered[:index + 1]])
               for index, top in enumerate(tops))


def sampled_volume(points: Sequence[Point]) -> float:
    """The same from a fixed sample. It crowds towards the worst corner, with weights that make up for that,
    because an inverted front dominates little else."""
    draws = np.random.RandomState(1).random_sample((len(points[0]), SAMPLES))
    sample, weights = 1 - draws ** 2, np.prod(2 * draws, axis=0)
    covered = np.zeros(SAMPLES, dtype=bool)
    for point in points:
        covered |= np.logical_and.reduce([axis >= value for axis, value in zip(sample, point)])
    return float(weights[covered].sum() / weights.sum())


def hypervolume(front: Front, values: Sequence[Point]) -> float:
    scaled = [[(value - best) / (1.1 * (worst - best))
               for value, best, worst in zip(point, front.best, front.worst)] for point in values]
    inside = [point for point in scaled if max(point) < 1]
    if not inside:
        return 0.0
    return exact_volume(inside) if len(front.best) <= 3 else sampled_volume(inside)


def problem(name: str) -> Problem:
    """With up to three objectives every trial counts. With more, only the front that is returned does."""
    front = {**FEW, **MANY}[name]

    def score(trials: Sequence[Trial], returned: Sequence[Params]) -> float:
        if name in MANY:
            return hypervolume(front, [front.function(vector(params)) for params in returned])
        return hypervolume(front, [trial.values for trial in trials if trial.values])

    return Problem(name, reals([(0, 1)] * front.dimensions), lambda params: front.function(vector(params)),
                   score, objectives=[f"f{index + 1}" for index in range(len(front.best))])
