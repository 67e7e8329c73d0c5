"""Spaces with integers, choices and conditions. Each optimum is 0, and the score is the share of targets."""
import itertools
import math
import random
from typing import Callable

from problem import Parameters, Params, Problem, least, share_of_targets

Kind = tuple[Parameters, Callable[[Params], float]]
E12 = [1, 1.2, 1.5, 1.8, 2.2, 2.7, 3.3, 3.9, 4.7, 5.6, 6.8, 8.2]


def integers(draw: random.Random) -> Kind:
    """A skewed bowl that couples four integers with four reals."""
    parameters: Parameters = {f"n{i}": {"integer": [0, 4 * 2 ** i]} for i in range(4)}
    best: Params = {name: draw.randint(*parameter["integer"]) for name, parameter in parameters.items()}
    for i in range(4):
        parameters[f"x{i}"] = {"real": [0, 10]}
        best[f"x{i}"] = draw.uniform(0.5, 9.5)
    rows = [[draw.gauss(0, 0.3) + (i == j) for j in range(8)] for i in range(8)]
    units = [1, 1, 0.5, 0.25, 1, 1, 1, 1]

    def function(params: Params) -> float:
        offsets = [unit * (params[name] - best[name]) for name, unit in zip(parameters, units)]
        return float(sum(sum(a * b for a, b in zip(row, offsets)) ** 2 for row in rows))

    return parameters, function


def choices(draw: random.Random) -> Kind:
    """Three unordered choices, each of which has a cost and moves the best place of three reals."""
    options = ["a", "b", "c", "d", "e"]
    parameters: Parameters = {f"c{i}": {"choice": options} for i in range(3)}
    parameters.update({f"x{i}": {"real": [-5, 5]} for i in range(3)})
    costs = [dict(zip(options, draw.sample([0, 0.5, 2, 4, 9], 5))) for _ in range(3)]
    shifts = [{option: [draw.uniform(-0.8, 0.8) for _ in range(3)] for option in options} for _ in range(3)]
    centre = [draw.uniform(-2.5, 2.5) for _ in range(3)]

    def function(params: Params) -> float:
        total = sum(costs[i][params[f"c{i}"]] for i in range(3))
        for axis in range(3):
            best = centre[axis] + sum(shifts[i][params[f"c{i}"]][axis] for i in range(3))
            total += 2 ** axis * (params[f"x{axis}"] - best) ** 2
        return float(total)

    return parameters, function


def kernels(draw: random.Random) -> Kind:
    """Like tuning a classifier: the best branch is poor until its own parameter is tuned."""
    parameters: Parameters = {
        "kernel": {"choice": draw.sample(["linear", "rbf", "poly"], 3)},
        "cost": {"real": [1e-3, 1e3], "scale": "log"},
        "gamma": {"real": [1e-5, 10], "scale": "log", "when": 'kernel == "rbf"'},
        "degree": {"integer": [2, 6], "when": 'kernel == "poly"'},
        "offset": {"real": [0, 4], "when": 'kernel == "poly"'},
    }
    cost, gamma, offset = draw.uniform(-2, 2), draw.uniform(-4, 0), draw.uniform(0.5, 3.5)
    degree = draw.randint(2, 6)

    def function(params: Params) -> float:
        c = math.log10(params["cost"]) - cost
        if params["kernel"] == "linear":
            return 1.5 + math.log1p((c - 0.5) ** 2)
        if params["kernel"] == "poly":
            return float(0.4 + 0.3 * abs(params["degree"] - degree) + (params["offset"] - offset + c / 3) ** 2
                         + math.log1p(c * c))
        g = math.log10(params["gamma"]) - gamma
        return 6 * (1 - math.exp(-(c + g) ** 2 - 0.2 * g * g)) + 0.05 * (c * c + g * g)

    return parameters, function


def tree(draw: random.Random) -> Kind:
    """Two levels of choices. Each of the four leaves has two reals of its own, and all share one more."""
    parameters: Parameters = {"root": {"choice": ["left", "right"]}, "shared": {"real": [0, 10]}}
    leaves = {"left": ["a", "b"], "right": ["c", "d"]}
    for side, names in leaves.items():
        parameters[side] = {"choice": names, "when": f'root == "{side}"'}
        for leaf, axis in itertools.product(names, "xy"):
            parameters[leaf + axis] = {"real": [-5, 5], "when": f'{side} == "{leaf}"'}
    floors = dict(zip("abcd", draw.sample([0, 0.5, 1, 2], 4)))
    best = {leaf + axis: draw.uniform(-4, 4) for leaf in "abcd" for axis in "xy"}
    shared = draw.uniform(1, 9)

    def function(params: Params) -> float:
        leaf = params[params["root"]]
        x, y = (params[leaf + axis] - best[leaf + axis] for axis in "xy")
        return float(floors[leaf] + x * x + 3 * (y - x / 2) ** 2 + (params["shared"] - shared) ** 2)

    return parameters, function


def catalogue(draw: random.Random) -> Kind:
    """A filter from stock parts and two trimmers, which must match the response of a hidden one in dB."""
    parameters: Parameters = {
        "c1": {"values": E12}, "c2": {"values": E12}, "gain": {"real": [0.5, 3], "step": 0.1},
        "buffered": {"boolean": True},
        "r1": {"real": [0.1, 10], "scale": "log"}, "r2": {"real": [0.1, 10], "scale": "log"},
    }

    def response(p: Params) -> list[float]:
        first, second = p["r1"] * p["c1"], p["r2"] * p["c2"]
        damping = first + second + (0 if p["buffered"] else p["r1"] * p["c2"])
        return [20 * math.log10(p["gain"] / math.hypot(1 - w * w * first * second, w * damping))
                for w in (0.01, 0.03, 0.1, 0.3, 1, 3)] + [3 * math.log(p["r1"] + p["r2"])]

    wanted = response({"c1": draw.choice(E12), "c2": draw.choice(E12), "gain": draw.randint(5, 30) / 10,
                       "buffered": draw.random() < 0.5,
                       "r1": 10 ** draw.uniform(-0.8, 0.8), "r2": 10 ** draw.uniform(-0.8, 0.8)})
    return parameters, lambda params: sum((a - b) ** 2 for a, b in zip(response(params), wanted))


def switches(draw: random.Random) -> Kind:
    """Eight switches that interact in pairs, beside a curved valley in two reals."""
    parameters: Parameters = {f"s{i}": {"boolean": True} for i in range(8)}
    parameters.update({"x": {"real": [-3, 3]}, "y": {"real": [-3, 3]}})
    couplings = {(i, j): draw.gauss(0, 1) for i in range(8) for j in range(i + 1) if draw.random() < 0.5}

    def energy(on: tuple[bool, ...]) -> float:
        return sum(weight for (i, j), weight in couplings.items() if (on[i] if i == j else on[i] != on[j]))

    floor = min(map(energy, itertools.product([False, True], repeat=8)))
    best_x, best_y = draw.uniform(-2, 2), draw.uniform(-2, 2)

    def function(params: Params) -> float:
        x, y = params["x"] - best_x, params["y"] - best_y
        on = tuple(bool(params[f"s{i}"]) for i in range(8))
        return float(energy(on) - floor + x * x + 4 * (y - x * x / 2) ** 2)

    return parameters, function


KINDS: list[Callable[[random.Random], Kind]] = [integers, choices, kernels, tree, catalogue, switches]


def problem(kind: Callable[[random.Random], Kind], instance: int) -> Problem:
    name = f"{kind.__name__}-i{instance}"
    parameters, function = kind(random.Random(name))
    return Problem(name, parameters, lambda params: [function(params)],
                   lambda trials, _: share_of_targets(least(trials)))
