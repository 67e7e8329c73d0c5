"""Functions whose variance shares can be worked out. Each takes a dict of numbers, or of arrays of them."""
from typing import Any, Callable

import numpy as np

from quadlink import Choice, Integer, Real


def reals(count: int, low: float, high: float) -> dict[str, Any]:
    return {f"x{i}": Real(low, high) for i in range(count)}


def ishigami(p: Any) -> Any:
    return np.sin(p["x0"]) * (1 + 0.1 * p["x2"] ** 4) + 7 * np.sin(p["x1"]) ** 2


def sphere(p: Any) -> Any:
    return sum(weight * (p[f"x{i}"] - 1) ** 2 for i, weight in ((1, 2), (3, 4), (4, 1), (6, 3)))


def sobol_g(p: Any) -> Any:
    return np.prod([(abs(4 * p[f"x{i}"] - 2) + a) / (1 + a) for i, a in enumerate((4.5, 0, 99, 1, 9, 99))], axis=0)


def friedman(p: Any) -> Any:
    return 10 * np.sin(np.pi * p["x0"] * p["x1"]) + 20 * (p["x2"] - 0.5) ** 2 + 10 * p["x3"] + 5 * p["x4"]


def borehole(p: Any) -> Any:
    log = np.log(p["r"] / p["rw"])
    resistance = 1 + 2 * p["l"] * p["tu"] / (log * p["rw"] ** 2 * p["kw"]) + p["tu"] / p["tl"]
    return 2 * np.pi * p["tu"] * (p["hu"] - p["hl"]) / (log * resistance)


def mixed(p: Any) -> Any:
    return (np.log10(p["rate"]) + 3) ** 2 + 0.5 * p["layers"] + 3.5 * (p["kind"] == "b") + 1.5 * (p["kind"] == "c")


FUNCTIONS: dict[str, tuple[Callable[[Any], Any], dict[str, Any]]] = {
    "ishigami": (ishigami, reals(3, -np.pi, np.pi)),
    "sphere": (sphere, reals(8, -5, 5)),
    "sobol_g": (sobol_g, reals(6, 0, 1)),
    "friedman": (friedman, reals(10, 0, 1)),
    "borehole": (borehole, {"rw": Real(0.05, 0.15), "r": Real(100, 50000), "tu": Real(63070, 115600),
                            "hu": Real(990, 1110), "tl": Real(63.1, 116), "hl": Real(700, 820),
                            "l": Real(1120, 1680), "kw": Real(9855, 12045)}),
    "mixed": (mixed, {"rate": Real(1e-5, 1, log=True), "layers": Integer(1, 6), "kind": Choice(["a", "b", "c"]),
                      "idle": Real(0, 1), "label": Choice(["u", "v"])}),
}


def draw(parameter: Any, random: np.random.Generator, count: int) -> Any:
    if isinstance(parameter, Choice):
        return random.choice(list(parameter.options), count)
    if isinstance(parameter, Integer):
        return random.integers(parameter.low, parameter.high + 1, count)
    if parameter.log:
        return np.exp(random.uniform(np.log(parameter.low), np.log(parameter.high), count))
    return random.uniform(parameter.low, parameter.high, count)


def true_shares(name: str) -> tuple[dict[str, float], dict[str, float]]:
    """Of the total and of the first-order effects, by Monte Carlo on the function itself."""
    function, space = FUNCTIONS[name]
    random = np.random.default_rng(0)
    a, b = ({key: draw(each, random, 100000) for key, each in space.items()} for _ in range(2))
    at_a, at_b = function(a), function(b)
    changes = {key: function({**a, key: b[key]}) - at_a for key in space}
    total = {key: np.mean(change ** 2) for key, change in changes.items()}
    first = {key: max(np.mean((at_b - at_b.mean()) * change), 0) for key, change in changes.items()}
    return ({key: each / sum(total.values()) for key, each in total.items()},
            {key: each / sum(first.values()) for key, each in first.items()})
