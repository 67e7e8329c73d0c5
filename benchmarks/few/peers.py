"""The other optimisers, each set up as its manual advises for the problem at hand. None is told the budget,
so one long run gives the score at every shorter one. Each imports its package only when it runs."""
import math
from functools import partial
from typing import Any, Callable, NamedTuple

import numpy as np

from attempt import Attempt
from box import UnitBox, centre
from problem import Params, applies

# The first step, as a share of each range. It is what pycma's authors use on BBOB.
FIRST_STEP = 0.2


def least_squares(attempt: Attempt, **options: Any) -> None:
    """Works in the problem's own units, so that its differences are relative. Each difference is a call."""
    from scipy import optimize
    problem = attempt.problem
    start = problem.start or centre(problem.parameters)
    count = len(problem.evaluate(start).residuals or [])
    if options["method"] != "lm":
        options["bounds"] = np.array([parameter["real"] for parameter in problem.parameters.values()]).T
    known: dict[tuple[float, ...], list[float]] = {}

    def residuals(x: Any) -> list[float]:
        key = tuple(map(float, x))
        if key not in known:
            known[key] = attempt.evaluate(dict(zip(start, key))).residuals or [1e100] * count
        return known[key]

    optimize.least_squares(residuals, list(start.values()), ftol=1e-15, xtol=1e-15, gtol=1e-15,
                           max_nfev=attempt.budget, **options)


def trust_region(attempt: Attempt, method: str) -> None:
    """COBYQA or COBYLA, restarted from a random point whenever it converges."""
    from scipy import optimize
    box = UnitBox(attempt)
    # BBOB's last targets need a tiny radius. A design gains more from an earlier restart.
    last = 1e-6 if attempt.problem.constraints else 1e-9
    options = {"initial_tr_radius": FIRST_STEP, "final_tr_radius": last, "maxfev": 10 * attempt.budget} \
        if method == "COBYQA" else {"rhobeg": FIRST_STEP, "tol": last, "maxiter": 10 * attempt.budget}
    limits, scales = [], np.ones(1)
    if attempt.problem.constraints:
        # In its own units COBYQA ends far from the best welded beam, so the first trial scales each value.
        scales = np.maximum(1, np.abs(box.values(next(box.starts()))))
        limits = [optimize.NonlinearConstraint(lambda x: box.constraints(x) / scales[1:], -np.inf, 0)]
    for start in box.starts():
        optimize.minimize(lambda x: box.objective(x) / scales[0], start, method=method,
                          bounds=[(0, 1)] * box.size, constraints=limits, options=options)


def cma_es(attempt: Attempt, model: bool) -> None:
    """Restarts with a doubled population. With a model and one trial at a time, this is the loop of
    cma.fmin_lq_surr2. In parallel a generation is scored whole, and the model only injects its optimum."""
    import cma
    box, parallel = UnitBox(attempt), attempt.parallel or 1
    population = parallel * math.ceil((4 + int(3 * math.log(box.size))) / parallel)
    # Of pycma's two ways to keep within bounds, each variant gets the one with which it reaches more targets.
    bounds = cma.BoundTransform if model else cma.BoundPenalty
    for restart, start in enumerate(box.starts()):
        strategy = cma.CMAEvolutionStrategy(start, FIRST_STEP, {
            "bounds": [0, 1], "popsize": population * 2 ** restart, "seed": 100 * attempt.seed + restart,
            "verbose": -9, "BoundaryHandler": bounds})
        constrained = attempt.problem.constraints and cma.ConstrainedFitnessAL(
            box.objective, box.constraints, logging=0, archives=False)
        surrogate = cma.fitness_models.SurrogatePopulation(box.objective)
        while not strategy.stop():
            points = strategy.ask()
            if model and parallel == 1:
                values = surrogate(points)
            else:
                values = [(constrained or box.objective)(point) for point in points]
                if model:
                    surrogate.model.add_data(points, values)
                    surrogate.model.sort(len(points))
            strategy.tell(points, values)
            if model:
                strategy.inject([surrogate.model.xopt])
            if constrained:
                constrained.update(strategy)
            if attempt.problem.noisy:
                attempt.answer([box.params(strategy.result.xfavorite)])


def suggest(trial: Any, name: str, parameter: dict[str, Any]) -> Any:
    if "real" in parameter:
        return trial.suggest_float(name, *parameter["real"], step=parameter.get("step"),
                                   log=parameter.get("scale") == "log")
    if "integer" in parameter:
        return trial.suggest_int(name, *parameter["integer"])
    if "values" in parameter:
        # An index keeps their order, which a categorical parameter would lose.
        return parameter["values"][trial.suggest_int(name, 0, len(parameter["values"]) - 1)]
    return trial.suggest_categorical(name, parameter.get("choice", [False, True]))


def optuna_study(attempt: Attempt, gaussian: bool) -> None:
    """Opens at the centre, as the other peers do. In parallel, each proposal sees the others as running."""
    import optuna
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    problem, parallel = attempt.problem, attempt.parallel or 1
    count = len(problem.objectives)
    limits = (lambda trial: trial.user_attrs["constraints"]) if problem.constraints else None
    if gaussian:
        sampler = optuna.samplers.GPSampler(seed=attempt.seed, constraints_func=limits)
    else:
        sampler = optuna.samplers.TPESampler(
            seed=attempt.seed, constraints_func=limits, multivariate=True, constant_liar=parallel > 1,
            group=any("when" in parameter for parameter in problem.parameters.values()))
    study = optuna.create_study(sampler=sampler, directions=["minimize"] * count)
    study.enqueue_trial(problem.start or centre(problem.parameters))
    running = []
    while True:
        trial = study.ask()
        params: Params = {}
        for name, parameter in problem.parameters.items():
            if applies(parameter, params):
                params[name] = suggest(trial, name, parameter)
        # Optuna learns nothing from a failed trial, but takes an infinite value as the worst.
        running.append((trial, attempt.evaluate(params).values
                        or [math.inf] * (count + len(problem.constraints))))
        if len(running) == parallel:
            trial, values = running.pop(0)
            trial.set_user_attr("constraints", values[count:])
            study.tell(trial, values[:count])


def nsga(attempt: Attempt) -> None:
    """NSGA-II with a small population, or past three objectives NSGA-III with its paper's directions."""
    from pymoo.algorithms.moo.nsga2 import NSGA2
    from pymoo.algorithms.moo.nsga3 import NSGA3
    from pymoo.core.problem import Problem
    from pymoo.util.ref_dirs import get_reference_directions as directions
    box, count = UnitBox(attempt), len(attempt.problem.objectives)
    if count <= 3:
        algorithm = NSGA2(pop_size=16)
    elif count <= 5:
        algorithm = NSGA3(directions("das-dennis", count, n_partitions=6))
    else:
        algorithm = NSGA3(directions("multi-layer", directions("das-dennis", count, n_partitions=3),
                                     directions("das-dennis", count, n_partitions=2, scaling=0.5)))
    algorithm.setup(Problem(n_var=box.size, n_obj=count, xl=0, xu=1), termination=("n_gen", 10 ** 6),
                    seed=attempt.seed)
    while True:
        children = algorithm.ask()
        children.set("F", np.array([box.trial(x).values for x in children.get("X")]))
        algorithm.tell(infills=children)
        attempt.answers.clear()
        attempt.answer([box.params(x) for x in algorithm.pop.get("X")])


class Peer(NamedTuple):
    package: str
    # Ends by itself, or by the exception Spent.
    run: Callable[[Attempt], None]


# The quickest come first.
PEERS = {
    "least_squares": Peer("scipy", partial(least_squares, method="trf")),
    "least_squares-scaled": Peer("scipy", partial(least_squares, method="trf", x_scale="jac")),
    "least_squares-lm": Peer("scipy", partial(least_squares, method="lm", x_scale="jac")),
    "pycma": Peer("cma", partial(cma_es, model=False)),
    "lq-CMA-ES": Peer("cma", partial(cma_es, model=True)),
    "COBYQA": Peer("scipy", partial(trust_region, method="COBYQA")),
    "COBYLA": Peer("scipy", partial(trust_region, method="COBYLA")),
    "pymoo": Peer("pymoo", nsga),
    "TPE": Peer("optuna", partial(optuna_study, gaussian=False)),
    "GPSampler": Peer("optuna", partial(optuna_study, gaussian=True)),
}
