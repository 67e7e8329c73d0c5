"""Quadlink as a sampler for Optuna."""
import contextlib
import random
import statistics
import threading
from typing import Any, Callable, Sequence

import optuna
from optuna.trial import FrozenTrial, TrialState

from ._optuna_space import InferredSpace, infer_space, to_optunas
from ._study import Study, Trial

_CONSTRAINTS = "constraints"  # the system attribute in which Optuna's own samplers keep them


def _identity_of(study: optuna.Study) -> Any:
    """A sampler may be given to another study of the same name, as when a notebook's cell is run again."""
    return study.study_name, study.directions, [each.datetime_start for each in study.get_trials(deepcopy=False)[:1]]


class _Search:
    """A Study that follows one of Optuna's, for as long as the space stays as it was inferred."""

    def __init__(self, study: optuna.Study, space: InferredSpace, constraints: int, seed: int) -> None:
        self.space, self.constraints, self.follows = space, constraints, _identity_of(study)
        self.heard: set[int] = set()
        self.asked: dict[int, Trial] = {}
        objectives = {f"f{place}": each.name.lower() for place, each in enumerate(study.directions)}
        # In the steady state any number of trials may be under way, as with n_jobs.
        self.study = Study(space.parameters, seed=seed, objectives=objectives, search={"model": "steady-state"},
                           constraints=[f"c{place}" for place in range(constraints)])

    def proposal_for(self, number: int) -> dict[str, Any]:
        params = self.asked[number].params if number in self.asked else {}
        return {name: to_optunas(distribution, params[key]) for key, (name, distribution)
                in zip(self.space.parameters, self.space.distributions.items()) if key in params}

    def was_overruled(self, trial: FrozenTrial) -> bool:
        """Whether the trial ran with other values than it was given, as when some are fixed."""
        proposal = self.proposal_for(trial.number)
        return trial.number in self.asked and trial.state != TrialState.FAIL and any(
            name not in proposal or proposal[name] != value
            for name, value in trial.params.items() if name in self.space.distributions)

    def hear(self, trial: FrozenTrial, values: Sequence[float] | None) -> None:
        self.heard.add(trial.number)
        margins = trial.system_attrs.get(_CONSTRAINTS) or ()
        results = None if values is None or len(margins) != self.constraints else {
            **{f"f{place}": value for place, value in enumerate(values)},
            **{f"c{place}": value for place, value in enumerate(margins)}}
        if trial.number in self.asked:
            self.study.tell(self.asked.pop(trial.number), results)
        elif results:
            with contextlib.suppress(ValueError):  # it may lie outside a range that has since changed
                self.study.add(self.space.params_of(trial), results)


def _values_of(study: optuna.Study, trial: FrozenTrial, complete: list[FrozenTrial]) -> Sequence[float] | None:
    """A pruned trial is taken to be as poor as its last report, and no better than the median."""
    if trial.state == TrialState.COMPLETE:
        return list(trial.values)
    if trial.state != TrialState.PRUNED or trial.last_step is None or len(study.directions) > 1:
        return None
    worse = min if study.direction == optuna.study.StudyDirection.MAXIMIZE else max
    return [worse(trial.intermediate_values[trial.last_step],
                  statistics.median(each.values[0] for each in complete))]


class OptunaSampler(optuna.samplers.BaseSampler):  # type: ignore
    """For optuna.create_study(sampler=quadlink.OptunaSampler()).

    It works out the space, with its conditions, from the trials that have finished. A parameter that it
    meets for the first time is drawn at random. `constraints_func` gives numbers that must be at most 0, as
    for Optuna's own samplers.
    """

    __module__ = "quadlink"

    def __init__(self, *, seed: int | None = None,
                 constraints_func: Callable[[FrozenTrial], Sequence[float]] | None = None) -> None:
        self._seed = random.SystemRandom().getrandbits(31) if seed is None else seed
        self._constraints_func = constraints_func
        self._random = optuna.samplers.RandomSampler(self._seed)
        self._lock = threading.RLock()
        self._search: _Search | None = None

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_lock": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state, _lock=threading.RLock())

    def _catch_up(self, study: optuna.Study, number: int) -> _Search | None:
        ended = [trial for trial in study.get_trials(deepcopy=False) if trial.state.is_finished()]
        search = self._search if self._search and self._search.follows == _identity_of(study) else None
        news = [trial for trial in ended if not search or trial.number not in search.heard]
        if not news:
            return search
        complete = [trial for trial in ended if trial.state == TrialState.COMPLETE]
        space = infer_space(complete)
        if not space.parameters:
            return None
        constraints = max(len(trial.system_attrs.get(_CONSTRAINTS) or ()) for trial in complete)
        if (not search or (search.space, search.constraints) != (space, constraints)
                or any(map(search.was_overruled, news))):
            # The number keeps processes that share a study and a seed from proposing the same points.
            search, news = _Search(study, space, constraints, (self._seed << 20) + number), ended
        for trial in news:
            search.hear(trial, _values_of(study, trial, complete))
        self._search = search
        return search

    def infer_relative_search_space(self, study: optuna.Study, trial: FrozenTrial) -> dict[str, Any]:
        with self._lock:
            search = self._catch_up(study, trial.number)
            return dict(search.space.distributions) if search else {}

    def sample_relative(self, study: optuna.Study, trial: FrozenTrial,
                        search_space: dict[str, Any]) -> dict[str, Any]:
        with self._lock:
            search = self._catch_up(study, trial.number) if search_space else None
            if search and trial.number not in search.asked:
                search.asked.update((trial.number, each) for each in search.study.ask())
            proposal = search.proposal_for(trial.number) if search else {}
        return {name: proposal[name] if name in proposal else self.sample_independent(study, trial, name, each)
                for name, each in search_space.items()}

    def sample_independent(self, study: optuna.Study, trial: FrozenTrial, param_name: str,
                           param_distribution: Any) -> Any:
        return self._random.sample_independent(study, trial, param_name, param_distribution)

    def after_trial(self, study: optuna.Study, trial: FrozenTrial, state: TrialState,
                    values: Sequence[float] | None) -> None:
        if self._constraints_func and state in (TrialState.COMPLETE, TrialState.PRUNED):
            study._storage.set_trial_system_attr(trial._trial_id, _CONSTRAINTS,
                                                 tuple(map(float, self._constraints_func(trial))))

    def reseed_rng(self) -> None:
        self._random.reseed_rng()
