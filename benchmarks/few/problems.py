"""Every suite of problems, by name.

    for make in SUITES["bbob-5"]:
        problem = make()
        trials = [problem.evaluate(params) for params in points]
        print(problem.name, problem.score(trials, returned))

problem.py describes a problem. Make it afresh for each run, so that its noise starts from the same place.
Each suite lists one instance of every function before the next instance, so its start is a fair sample of it.
"""
from functools import partial
from typing import Callable

import bbob
import designs
import fits
import fronts
import mixed
import opamp
from problem import Problem

Suite = list[Callable[[], Problem]]
INSTANCES = range(1, 6)


def bbob_suite(kind: Callable[[int, int, int], Problem], dimensions: int, numbers: range) -> Suite:
    return [partial(kind, number, instance, dimensions) for instance in INSTANCES for number in numbers]


SUITES: dict[str, Suite] = {
    **{f"{name}-{dimensions}": bbob_suite(kind, dimensions, range(1, 25)) for dimensions in (5, 10)
       for name, kind in [("bbob", bbob.plain), ("moved", bbob.moved), ("rounded", bbob.rounded),
                          ("failing", bbob.failing)]},
    "noisy-5": bbob_suite(bbob.noisy, 5, range(101, 131)),
    "mixed": [partial(mixed.problem, kind, instance) for instance in INSTANCES for kind in mixed.KINDS],
    "designs": [partial(designs.problem, name) for name in designs.DESIGNS],
    "opamp": [opamp.problem],
    "nist-sum": [partial(fits.nist, name, start, False) for name in fits.NIST for start in (1, 2)],
    "nist-parameters": [partial(fits.nist, name, start, True) for name in fits.NIST for start in (1, 2)],
    "fronts": [partial(fronts.problem, name) for name in fronts.FEW],
    "many": [partial(fronts.problem, name) for name in fronts.MANY],
    "fit": [partial(fits.decay, False)],
    "fit-residuals": [partial(fits.decay, True)],
    "equality": [fits.equality],
}
