"""Quadlink as a method of scipy.optimize.minimize."""
import inspect
import math
import warnings
from typing import Any, Callable

from ._study import Study
from ._worker import number_of

Limits = tuple[Callable[[Any], Any], Any, Any]  # a function of x, and the least and most that it may give


def _limits_of(constraint: Any) -> Limits:
    if isinstance(constraint, dict):
        if constraint.get("type") not in ("eq", "ineq"):
            raise ValueError(f'a constraint\'s type must be "eq" or "ineq", not {constraint.get("type")!r}')
        return (lambda x: constraint["fun"](x, *constraint.get("args", ())), 0,
                0 if constraint["type"] == "eq" else math.inf)
    function = (lambda x: constraint.A @ x) if hasattr(constraint, "A") else constraint.fun
    return function, constraint.lb, constraint.ub


def _quantities(limits: list[Limits], x: Any) -> list[tuple[float, float, float]]:
    import numpy
    return [(float(value), float(low), float(high)) for function, lows, highs in limits
            for value, low, high in numpy.broadcast(numpy.ravel(function(x.copy())), lows, highs)]


def _comparisons(name: str, low: float, high: float, tolerance: float) -> list[str]:
    if low == high:
        return [f"{name} == {low!r} +- {tolerance!r}"]
    return [f"{name} {sign} {limit!r}" for sign, limit in ((">=", low), ("<=", high)) if math.isfinite(limit)]


def _box_of(bounds: Any, size: int) -> list[tuple[Any, Any]]:
    import numpy
    if bounds is None:
        raise ValueError("quadlink.scipy_method searches a box, so it needs finite bounds")
    box = (list(zip(numpy.broadcast_to(bounds.lb, size), numpy.broadcast_to(bounds.ub, size)))
           if hasattr(bounds, "lb") else [(low, high) for low, high in bounds])
    if len(box) != size:
        raise ValueError(f"x0 has {size} numbers, but there are {len(box)} bounds")
    return box


def scipy_method(fun: Callable[..., Any], x0: Any, args: tuple[Any, ...] = (), *, bounds: Any = None,
                 constraints: Any = (), callback: Callable[..., Any] | None = None, maxfev: int | None = None,
                 maxiter: int | None = None, seed: int | None = 1, f_target: float | None = None,
                 catol: float = 1e-6, disp: bool = False, **unused: Any) -> Any:
    """For scipy.optimize.minimize(f, x0, method=quadlink.scipy_method, bounds=bounds).

    It calls the function in this process, one point at a time, beginning at `x0`. An iteration is one call.
    Its options are `maxfev` or `maxiter`, by default 100 for each number and at most 1,000; `seed`;
    `f_target`, a value that is good enough; `catol`, the tolerance of equalities; and `disp`.
    """
    import numpy
    from scipy.optimize import OptimizeResult, OptimizeWarning
    ignored = [name for name, value in unused.items() if value is not None and name not in ("jac", "hess", "hessp")]
    if ignored:
        warnings.warn(f"quadlink.scipy_method ignores {', '.join(ignored)}", OptimizeWarning, stacklevel=3)
    box = _box_of(bounds, numpy.size(x0))
    Study(box)  # which names a bound that is missing or infinite
    first = numpy.clip(numpy.ravel(x0).astype(float), *numpy.array(box, dtype=float).T)
    limits = [_limits_of(each) for each in
              (constraints if isinstance(constraints, (list, tuple)) else [constraints] if constraints else [])]
    rules = [rule for place, (_, low, high) in enumerate(_quantities(limits, first))
             for rule in _comparisons(f"c{place}", low, high, catol)]
    budget = min((limit for limit in (maxfev, maxiter) if limit is not None), default=min(100 * len(box), 1000))
    study = Study(box, seed=seed, parallel=1, start=[first], constraints=rules, evaluations=budget,
                  target=f_target)
    wants_result = callback is not None and list(inspect.signature(callback).parameters) == ["intermediate_result"]
    message = None
    while message is None and (trials := study.ask()):
        x = trials[0].params
        results = {f"c{place}": value for place, (value, _, _) in enumerate(_quantities(limits, x))}
        study.tell(trials[0], results | {"fitness": number_of(fun(x.copy(), *args), "the function's value")})
        try:
            if callback and study.front and wants_result:
                callback(intermediate_result=OptimizeResult(x=study.params, fun=study.value))
            elif callback and study.front:
                callback(study.params)
        except StopIteration:
            message = "The callback raised StopIteration."
    best = next(iter(study.front), None)
    fault = message or ("No call gave a finite value." if best is None
                        else None if best.feasible else "No point met the constraints.")
    result = OptimizeResult(x=best.params if best else first, fun=best.value if best else math.nan,
                            nfev=study.evaluations, nit=study.evaluations, success=not fault,
                            status=99 if message else 1 if fault else 0,
                            message=fault or f"The search ended by its rule: {study.stopped}.")
    if disp:
        print(result)
    return result
