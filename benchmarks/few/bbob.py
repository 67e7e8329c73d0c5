"""The BBOB functions of pycma, plain and made harder. The score is the share of COCO's targets reached."""
import math
import random
from typing import Optional, Sequence

import numpy as np

from problem import Params, Problem, Trial, reals, share_of_targets, vector

LINEAR_SLOPE = 5
FAILING_SHARE = 0.2


class Function:
    def __init__(self, number: int, instance: int, dimensions: int) -> None:
        # Imported late, because only these suites need pycma.
        from cma import bbobbenchmarks
        self.module = bbobbenchmarks
        self.function, self.optimum = bbobbenchmarks.instantiate(number, iinstance=instance)
        self.noise = np.random.RandomState(1000 * number + instance)
        self.unused_noise = np.random.RandomState(0)
        self.exact([0.0] * dimensions)
        self.best_point = [float(value) for value in self.function.xopt]

    def _both(self, x: Sequence[float], noise: np.random.RandomState) -> tuple[float, float]:
        # The module would otherwise draw from NumPy's global generator, which the peers seed and use.
        self.module._rand, self.module._randn = noise.random_sample, noise.standard_normal
        observed, exact = self.function._evalfull(np.array(x, dtype=float))
        return float(observed), float(exact)

    def observed(self, x: Sequence[float]) -> float:
        return self._both(x, self.noise)[0]

    def exact(self, x: Sequence[float]) -> float:
        return self._both(x, self.unused_noise)[1]

    def score(self, value: float) -> float:
        return share_of_targets(value - self.optimum)


def best_value(trials: Sequence[Trial]) -> float:
    return min((trial.values[0] for trial in trials if trial.values), default=math.inf)


def plain(number: int, instance: int, dimensions: int) -> Problem:
    f = Function(number, instance, dimensions)
    return Problem(f"f{number}-i{instance}", reals([(-5, 5)] * dimensions),
                   lambda params: [f.exact(vector(params))], lambda trials, _: f.score(best_value(trials)))


def moved(number: int, instance: int, dimensions: int) -> Problem:
    """The optimum lies anywhere in the box, and each axis has its own width, unit and origin."""
    f = Function(number, instance, dimensions)
    draw = random.Random(f"moved {number} {instance}")
    units, origins, bounds = [], [], []
    for best in f.best_point:
        width, place = draw.uniform(6, 16), draw.uniform(0.03, 0.97)
        if number == LINEAR_SLOPE:
            # The slope is flat beyond its optimum, which must therefore stay in a corner.
            place = float(best > 0)
        unit = 10 ** draw.uniform(-3, 3)
        origin = unit * draw.uniform(-30, 30)
        units.append(unit)
        origins.append(origin)
        bounds.append((origin + unit * (best - place * width), origin + unit * (best + (1 - place) * width)))

    def function(params: Params) -> list[float]:
        return [f.exact([(x - origin) / unit for x, origin, unit in zip(vector(params), origins, units)])]

    return Problem(f"f{number}-i{instance}", reals(bounds), function,
                   lambda trials, _: f.score(best_value(trials)))


def rounded(number: int, instance: int, dimensions: int) -> Problem:
    """The value has 6 significant digits. The score is the exact value of the first point that looks best."""
    f = Function(number, instance, dimensions)

    def score(trials: Sequence[Trial], _: Sequence[Params]) -> float:
        return f.score(f.exact(vector(min(trials, key=lambda trial: best_value([trial])).params)))

    return Problem(f"f{number}-i{instance}", reals([(-5, 5)] * dimensions),
                   lambda params: [float(f"{f.exact(vector(params)):.6g}")], score)


def failing(number: int, instance: int, dimensions: int) -> Problem:
    """A fifth of the box fails: beyond a plane in odd instances, and within a ball in even ones."""
    f = Function(number, instance, dimensions)
    draw = np.random.RandomState(100 * number + instance)
    sample = draw.uniform(-5, 5, (20000, dimensions))
    while True:
        anchor = draw.uniform(-5, 5, dimensions)
        points = np.vstack([sample, f.best_point])
        if instance % 2:
            depths = points @ anchor / np.linalg.norm(anchor)
        else:
            depths = -np.linalg.norm(points - anchor, axis=1)
        edge = np.quantile(depths[:-1], 1 - FAILING_SHARE)
        if depths[-1] < edge - 0.25:
            break

    def function(params: Params) -> Optional[list[float]]:
        x = vector(params)
        depth = anchor @ x / np.linalg.norm(anchor) if instance % 2 else -np.linalg.norm(anchor - x)
        return None if depth > edge else [f.exact(x)]

    return Problem(f"f{number}-i{instance}", reals([(-5, 5)] * dimensions), function,
                   lambda trials, _: f.score(best_value(trials)))


def noisy(number: int, instance: int, dimensions: int) -> Problem:
    """Functions 101 to 130, scored on the exact value of the point that the optimiser returns."""
    f = Function(number, instance, dimensions)
    return Problem(f"f{number}-i{instance}", reals([(-5, 5)] * dimensions),
                   lambda params: [f.observed(vector(params))],
                   lambda _, returned: f.score(f.exact(vector(returned[0]))) if returned else 0.0, noisy=True)
