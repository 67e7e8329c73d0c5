"""Six constrained designs from the literature, in their own units. The score is the percentage by which the
best feasible value exceeds the optimum. Run this file to confirm each optimum with SLSQP."""
import random
from math import pi, sqrt
from typing import Callable, NamedTuple

from problem import Problem, percent_above, reals, vector


def welded_beam(weld: float, length: float, height: float, width: float) -> list[float]:
    load, span, young, shear = 6000, 14, 30e6, 12e6
    primary = load / (sqrt(2) * weld * length)
    radius = sqrt(length ** 2 / 4 + ((weld + height) / 2) ** 2)
    inertia = 2 * sqrt(2) * weld * length * (length ** 2 / 12 + ((weld + height) / 2) ** 2)
    secondary = load * (span + length / 2) * radius / inertia
    stress = sqrt(primary ** 2 + primary * secondary * length / radius + secondary ** 2)
    buckling = (4.013 * young * height * width ** 3 / 6 / span ** 2
                * (1 - height / (2 * span) * sqrt(young / (4 * shear))))
    bar = 0.04811 * height * width * (span + length)
    return [1.10471 * weld ** 2 * length + bar, stress - 13600,
            6 * load * span / (width * height ** 2) - 30000, weld - width, 0.10471 * weld ** 2 + bar - 5,
            0.125 - weld, 4 * load * span ** 3 / (young * height ** 3 * width) - 0.25, load - buckling]


def pressure_vessel(shell: float, head: float, radius: float, length: float) -> list[float]:
    """The form whose thicknesses are continuous."""
    return [0.6224 * shell * radius * length + 1.7781 * head * radius ** 2 + 3.1661 * shell ** 2 * length
            + 19.84 * shell ** 2 * radius, 0.0193 * radius - shell, 0.00954 * radius - head,
            1296000 - pi * radius ** 2 * length - 4 / 3 * pi * radius ** 3, length - 240]


def spring(wire: float, coil: float, turns: float) -> list[float]:
    return [(turns + 2) * coil * wire ** 2, 1 - coil ** 3 * turns / (71785 * wire ** 4),
            (4 * coil ** 2 - wire * coil) / (12566 * (coil * wire ** 3 - wire ** 4))
            + 1 / (5108 * wire ** 2) - 1,
            1 - 140.45 * wire / (coil ** 2 * turns), (wire + coil) / 1.5 - 1]


def speed_reducer(face: float, module: float, teeth: float, l1: float, l2: float, d1: float,
                  d2: float) -> list[float]:
    pitch = module * teeth
    return [0.7854 * face * module ** 2 * (3.3333 * teeth ** 2 + 14.9334 * teeth - 43.0934)
            - 1.508 * face * (d1 ** 2 + d2 ** 2) + 7.4777 * (d1 ** 3 + d2 ** 3)
            + 0.7854 * (l1 * d1 ** 2 + l2 * d2 ** 2),
            27 / (face * module * pitch) - 1, 397.5 / (face * pitch ** 2) - 1,
            1.93 * l1 ** 3 / (pitch * d1 ** 4) - 1, 1.93 * l2 ** 3 / (pitch * d2 ** 4) - 1,
            sqrt((745 * l1 / pitch) ** 2 + 16.9e6) / (0.1 * d1 ** 3) - 1100,
            sqrt((745 * l2 / pitch) ** 2 + 157.5e6) / (0.1 * d2 ** 3) - 850,
            pitch - 40, 5 - face / module, face / module - 12, 1.5 * d1 + 1.9 - l1, 1.1 * d2 + 1.9 - l2]


def truss(outer: float, middle: float) -> list[float]:
    stiffness = sqrt(2) * outer ** 2 + 2 * outer * middle
    return [100 * (2 * sqrt(2) * outer + middle), 2 * (sqrt(2) * outer + middle) / stiffness - 2,
            2 * middle / stiffness - 2, 2 / (outer + sqrt(2) * middle) - 2]


def himmelblau(x1: float, x2: float, x3: float, x4: float, x5: float) -> list[float]:
    """Also known as G04."""
    u = 85.334407 + 0.0056858 * x2 * x5 + 0.0006262 * x1 * x4 - 0.0022053 * x3 * x5
    v = 80.51249 + 0.0071317 * x2 * x5 + 0.0029955 * x1 * x2 + 0.0021813 * x3 ** 2
    w = 9.300961 + 0.0047026 * x3 * x5 + 0.0012547 * x1 * x3 + 0.0019085 * x3 * x4
    return [5.3578547 * x3 ** 2 + 0.8356891 * x1 * x5 + 37.293239 * x1 - 40792.141,
            u - 92, -u, v - 110, 90 - v, w - 25, 20 - w]


class Design(NamedTuple):
    function: Callable[..., list[float]]
    bounds: list[tuple[float, float]]
    optimum: float


DESIGNS = {
    "welded-beam": Design(welded_beam, [(0.1, 2), (0.1, 10), (0.1, 10), (0.1, 2)], 1.724852),
    "pressure-vessel": Design(pressure_vessel, [(0.0625, 6.1875)] * 2 + [(10, 200)] * 2, 5885.333),
    "spring": Design(spring, [(0.05, 2), (0.25, 1.3), (2, 15)], 0.01266523),
    "speed-reducer": Design(speed_reducer, [(2.6, 3.6), (0.7, 0.8), (17, 28), (7.3, 8.3), (7.3, 8.3),
                                            (2.9, 3.9), (5, 5.5)], 2994.471),
    "truss": Design(truss, [(0, 1), (0, 1)], 263.8958),
    "himmelblau": Design(himmelblau, [(78, 102), (33, 45), (27, 45), (27, 45), (27, 45)], -30665.54),
}


def problem(name: str) -> Problem:
    function, bounds, optimum = DESIGNS[name]
    parameters = reals(bounds)
    if function is speed_reducer:
        parameters["x3"] = {"integer": list(bounds[2])}
    count = len(function(*(high for _, high in bounds)))
    return Problem(name, parameters, lambda params: function(*vector(params)), percent_above(optimum),
                   constraints=[f"g{index}" for index in range(1, count)])


def solve(design: Design) -> float:
    """The least feasible value that SLSQP finds from 20 starts."""
    import numpy as np
    from scipy.optimize import minimize
    low, high = np.array(design.bounds).T
    draw, found = random.Random(1), []
    for _ in range(20):
        start = [draw.uniform(0.05, 0.95) for _ in low]
        scales = np.maximum(1, np.abs(design.function(*(low + start * (high - low))))) ** 0.5
        scales[0] = abs(design.optimum)

        def scaled(unit: list[float]) -> list[float]:
            with np.errstate(all="ignore"):
                return list(design.function(*(low + unit * (high - low))) / scales)

        end = minimize(lambda unit: scaled(unit)[0], start, method="SLSQP", bounds=[(0, 1)] * len(low),
                       constraints={"type": "ineq", "fun": lambda unit: [-g for g in scaled(unit)[1:]]},
                       options={"ftol": 1e-12, "maxiter": 300}).x
        if max(scaled(end)[1:]) <= 1e-8:
            found.append(scaled(end)[0] * scales[0])
    return float(min(found))


if __name__ == "__main__":
    for title, each in DESIGNS.items():
        solved = solve(each)
        print(f"{title:16} published {each.optimum:<12} SLSQP {solved:.8g}")
        if abs(solved / each.optimum - 1) > 1e-6:
            raise SystemExit("These differ.")
