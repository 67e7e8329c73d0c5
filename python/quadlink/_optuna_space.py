"""Works out a space from the trials of an Optuna study, which names its parameters only as it goes."""
from typing import Any, NamedTuple, Sequence

from optuna.distributions import CategoricalDistribution, IntDistribution
from optuna.trial import FrozenTrial

from ._space import Choice, Integer, Parameter, Real


def _is_stepped(distribution: Any) -> bool:
    return not isinstance(distribution, (CategoricalDistribution, IntDistribution)) and bool(distribution.step)


def to_ours(distribution: Any, value: Any) -> Any:
    """A choice is searched by its place, and a real with a step by its count of steps."""
    if isinstance(distribution, CategoricalDistribution):
        return str(int(distribution.to_internal_repr(value)))
    return round((value - distribution.low) / distribution.step) if _is_stepped(distribution) else value


def to_optunas(distribution: Any, value: Any) -> Any:
    if isinstance(distribution, CategoricalDistribution):
        return distribution.choices[int(value)]
    return min(distribution.low + value * distribution.step, distribution.high) if _is_stepped(distribution) else value


def _parameter_of(distribution: Any, when: str | None) -> Parameter:
    if isinstance(distribution, CategoricalDistribution):
        return Choice(map(str, range(len(distribution.choices))), when=when)
    if isinstance(distribution, IntDistribution):
        return Integer(distribution.low, distribution.high, log=distribution.log, when=when,
                       step=distribution.step if distribution.step > 1 else None)
    if _is_stepped(distribution):
        return Integer(0, to_ours(distribution, distribution.high), when=when)
    return Real(distribution.low, distribution.high, log=distribution.log, when=when)


def _condition_on(key: str, distribution: Any, present: list[Any], absent: list[Any]) -> str | None:
    """One on this parameter that tells its two sets of values apart. It holds for those not yet seen, where it
    can, so that they get a value in case they need one."""
    present, absent = ([to_ours(distribution, value) for value in values] for values in (present, absent))
    if isinstance(distribution, CategoricalDistribution):
        allowed = [f'"{place}"' for place in range(len(distribution.choices)) if str(place) not in absent]
        return f"{key} in [{', '.join(allowed)}]" if not set(present) & set(absent) else None
    if not absent:
        return f"{key} == {key}"  # which holds wherever it is present
    if max(absent) < min(present):
        return f"{key} > {max(absent)!r}"
    return f"{key} < {min(absent)!r}" if min(absent) > max(present) else None


class InferredSpace(NamedTuple):
    distributions: dict[str, Any]  # by Optuna's names; the latest of each
    parameters: dict[str, Parameter]  # in the same order, under names that need no quoting

    def params_of(self, trial: FrozenTrial) -> dict[str, Any]:
        """A parameter that the trial lacks gets its lowest value, in case no condition excuses it."""
        return {key: to_ours(distribution, trial.params[name] if name in trial.params else
                             distribution.choices[0] if hasattr(distribution, "choices") else distribution.low)
                for key, (name, distribution) in zip(self.parameters, self.distributions.items())}


def infer_space(trials: Sequence[FrozenTrial]) -> InferredSpace:
    """A parameter that some trials lack is given a condition on one that was suggested before it."""
    latest = {name: each for trial in trials for name, each in trial.distributions.items()}
    distributions = {name: each for name, each in latest.items() if not each.single()}
    keys = {name: f"p{place}" for place, name in enumerate(distributions)}
    parameters = {}
    for place, (name, distribution) in enumerate(distributions.items()):
        having = [trial.params for trial in trials if name in trial.params]
        lacking = [trial.params for trial in trials if name not in trial.params]
        # Only earlier names may decide, so conditions cannot go in a circle. Choices are the likeliest.
        deciders = sorted((other for other in list(distributions)[:place]
                           if lacking and all(other in params for params in having)),
                          key=lambda other: not isinstance(distributions[other], CategoricalDistribution))
        conditions = (_condition_on(keys[other], distributions[other], [params[other] for params in having],
                                    [params[other] for params in lacking if other in params])
                      for other in deciders)
        parameters[keys[name]] = _parameter_of(distribution, next(filter(None, conditions), None))
    return InferredSpace(distributions, parameters)
