"""Fits of a model to data: NIST's nonlinear sets, and two small jobs that should need no settings."""
import math
import os
import re
from math import exp
from pathlib import Path
from typing import Callable, Sequence

from problem import Params, Problem, Trial, Unavailable, least, percent_above, reals, vector

Model = Callable[[list[float], float], float]

# Each box holds both of the certified starts well inside it.
NIST: dict[str, tuple[Model, list[tuple[float, float]]]] = {
    "Misra1a": (lambda b, x: b[0] * (1 - exp(-b[1] * x)), [(1, 1e4), (1e-6, 0.1)]),
    "BoxBOD": (lambda b, x: b[0] * (1 - exp(-b[1] * x)), [(0.1, 1e3), (0.01, 10)]),
    "Rat43": (lambda b, x: b[0] / math.pow(1 + exp(b[1] - b[2] * x), 1 / b[3]),
              [(10, 1000), (0, 20), (0, 3), (0.1, 10)]),
    "Eckerle4": (lambda b, x: b[0] / b[1] * exp(-0.5 * ((x - b[2]) / b[1]) ** 2),
                 [(0, 10), (0.5, 20), (400, 550)]),
}


def nist(name: str, start: int, of_parameters: bool) -> Problem:
    """The score is the number of calls until the sum of squares, or else every parameter, has 6 digits."""
    folder = os.environ.get("QUADLINK_TEST_DATA", Path(__file__).resolve().parents[3] / "shared/data")
    path = Path(folder, "nist", f"{name}.dat")
    if not path.exists():
        raise Unavailable(f"there is no {path}; QUADLINK_TEST_DATA names the folder")
    text = path.read_text()
    table = [[float(word) for word in line.split()] for line in re.findall(r"^ *b\d =(.*)", text, re.M)]
    certified_sum = float(re.findall(r"Residual Sum of Squares: *(\S+)", text)[0])
    rows = [[float(word) for word in line.split()] for line in text.splitlines()[60:] if line.strip()]
    model, bounds = NIST[name]
    parameters = reals(bounds, "b")

    def reached(trial: Trial) -> bool:
        if of_parameters:
            return all(abs(b / row[2] - 1) <= 1e-6 for b, row in zip(vector(trial.params, "b"), table))
        return least([trial]) <= certified_sum * (1 + 5e-7)

    def calls(trials: Sequence[Trial], _: Sequence[Params]) -> float:
        return next((count for count, trial in enumerate(trials, 1) if reached(trial)), math.inf)

    return Problem(f"{name}-{start}", parameters,
                   lambda params: [model(vector(params, "b"), x) - y for y, x in rows], calls,
                   start={key: row[start - 1] for key, row in zip(parameters, table)}, residuals=True)


def decay(residuals: bool) -> Problem:
    """Two exponentials, fitted to exact data. The score is the least sum of squares."""
    def errors(p: Params) -> list[float]:
        return [p["a"] * exp(-p["k1"] * t) + p["b"] * exp(-p["k2"] * t) - 3 * exp(-0.4 * t) - 5 * exp(-2 * t)
                for t in (step / 4 for step in range(30))]

    return Problem("fit-residuals" if residuals else "fit",
                   {"a": {"real": [0, 10]}, "b": {"real": [0, 10]}, "k1": {"real": [0.01, 1], "scale": "log"},
                    "k2": {"real": [1, 100], "scale": "log"}},
                   errors if residuals else lambda params: [sum(error ** 2 for error in errors(params))],
                   lambda trials, _: least(trials), residuals=residuals)


def equality() -> Problem:
    """A bowl on a thin slab, written with an absolute value. The score is the excess in percent."""
    def function(params: Params) -> list[float]:
        x = vector(params)
        return [sum(value * value for value in x), abs(x[0] + x[1] - 1) - 1e-3]

    return Problem("equality", reals([(0, 2)] * 3), function, percent_above(0.999 ** 2 / 2),
                   constraints=["h"])
