"""Searching by ask and tell."""
import copy
import ctypes
import itertools
import json
import math
import tempfile
import threading
import weakref
from ctypes import POINTER, byref, c_bool, c_char_p, c_double, c_size_t, c_void_p
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Iterable, Mapping

from . import _library
from ._job import Duration, Job, Objectives, describe_search, objectives_of, yaml_of
from ._known import write_known
from ._library import check, library, text
from ._result import Candidate
from ._space import Space, read_space, write_params
from ._worker import Layout, WrongAnswer, argument_of, number_of, results_of

if TYPE_CHECKING:
    import pandas


@dataclass
class Trial:
    """Parameters to evaluate. Draw any random numbers from `seed`, and the search can be repeated."""

    __module__ = "quadlink"

    id: int
    seed: int
    params: Any
    _study: "Study | None" = field(default=None, repr=False, compare=False)

    def should_stop(self, step: int, value: float) -> bool:
        """Reports how well the trial is doing after `step` epochs, counted from 1. If it is not worth
        finishing, the answer is True: return None from the function, or tell None to the Study."""
        if self._study is None:
            raise ValueError("a trial that was pickled has no study; call study.should_stop(trial, step, value)")
        return self._study.should_stop(self, step, value)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_study": None}


class Study:
    """A search whose trials you evaluate yourself, in any way and order. It can be pickled at any time.

        study = Study(space, seed=1)
        for _ in range(50):
            for trial in study.ask(4):
                study.tell(trial, drag(trial.params))

    The arguments are those of `minimize`, and give the same search. `direction` may be "maximize",
    `residuals` is their count, and `parallel` is 4 by default. Without a rule for stopping it never stops.
    """

    __module__ = "quadlink"

    def __init__(self, space: Space, *, seed: int | None = None, direction: str = "minimize",
                 evaluations: int | None = None, time: Duration = None, target: float | None = None,
                 objectives: Objectives = None, constraints: str | Iterable[str] | None = None,
                 residuals: int = 0, noisy: bool = False, start: Any = None, known: Any = None,
                 method: str | None = None, parallel: int | None = None,
                 search: Mapping[str, Any] | None = None) -> None:
        if residuals is True:
            raise ValueError("a Study needs the count of the residuals, as in residuals=14")
        parameters, self._layout = read_space(space)
        goals = objectives_of(objectives, direction)
        self._objectives, self._residuals = list(goals), residuals
        self._out: dict[int, tuple[int, str]] = {}  # each trial's seed, and its parameters as JSON
        self._again: list[int] = []  # those of them that were out when the study was pickled
        self._pruned: set[int] = set()
        self._told: dict[int, tuple[str, str, dict[str, Any]]] = {}  # status, parameters and results
        job, handle = Job(), c_void_p()
        describe_search(job, parameters, self._layout, objectives=goals, constraints=constraints,
                        residuals=residuals, noisy=noisy, seed=seed, method=method, parallel=parallel,
                        start=start, search=search, evaluations=evaluations, time=time, target=target)
        job.set("fitness.expensive", True)
        with tempfile.TemporaryDirectory(prefix="quadlink-known-") as folder:
            job.set("search.known", write_known(known, parameters, self._layout, self._objectives,
                                                bool(residuals), folder))
            check(library().ql_ga_new(job.handle, byref(handle)))
        self._adopt(handle)

    def _adopt(self, handle: c_void_p) -> None:
        self._handle, self._lock = handle, threading.RLock()
        weakref.finalize(self, library().ql_ga_free, handle).atexit = False
        names = (library().ql_ga_value_name(handle, place) for place in itertools.count())
        self._names = [text(name) for name in itertools.takewhile(bool, names)]

    # ---- Searching ----

    def _params_of(self, identity: int) -> str:
        found = c_char_p()
        check(library().ql_ga_params(self._handle, identity, byref(found)))
        return text(found.value)

    def _draw(self, most: int) -> list[int]:
        candidates, count = POINTER(_library.Candidate)(), c_size_t()
        check(library().ql_ga_ask_for(self._handle, most, byref(candidates), byref(count)))
        drawn = {each.id: (each.seed, self._params_of(each.id)) for each in candidates[:count.value]}
        self._out |= drawn
        return list(drawn)

    def ask(self, count: int = 1) -> list[Trial]:
        """Up to `count` trials. There are fewer, or none, if `parallel` are out or the search has stopped."""
        if count < 0:
            raise ValueError(f"cannot ask for {count} trials")
        with self._lock:
            again, self._again = self._again[:count], self._again[count:]
            return [Trial(identity, self._out[identity][0],
                          argument_of(self._layout, json.loads(self._out[identity][1])), self)
                    for identity in again + self._draw(count - len(again))]

    def _read(self, answer: Any) -> tuple[dict[str, Any], Any]:
        """Gives the results by name, and the array that the C library takes."""
        results = results_of(answer, self._objectives, bool(self._residuals))
        values = results.pop("residuals") if self._residuals else []
        if len(values) != self._residuals:
            raise WrongAnswer(f"there are {len(values)} residuals, where the study has {self._residuals}")
        if self._residuals:
            results[self._names[0]] = sum(each * each for each in values)
        for name in self._names[bool(self._residuals):]:
            if name not in results:
                raise WrongAnswer(f"the result has no key {name!r}, which the constraints name")
            results[name] = number_of(results[name], repr(name))
            values.append(results[name])
        return results, (c_double * len(values))(*values)

    def _identify(self, trial: "Trial | int") -> int:
        if isinstance(trial, list):
            raise TypeError("ask gives a list of trials, which are told one by one: for trial in study.ask(): ...")
        identity = trial.id if isinstance(trial, Trial) else int(trial)
        if identity not in self._out:
            raise ValueError(f"trial {identity} was not asked for, or has been told already")
        if isinstance(trial, Trial) and trial.seed != self._out[identity][0]:
            raise ValueError(f"trial {identity} is from another study")
        return identity

    def tell(self, trial: "Trial | int", result: Any) -> None:
        """Takes a trial or its id, and what a function of `minimize` would return. None or NaN is a failure."""
        with self._lock:
            identity = self._identify(trial)
            results, values = ({}, None) if result is None else self._read(result)
            check(library().ql_ga_tell(self._handle, identity, values))
            succeeded = values is not None and all(map(math.isfinite, values))
            status = "ok" if succeeded else "pruned" if identity in self._pruned else "failed"
            self._told[identity] = status, self._out.pop(identity)[1], results
            self._pruned.discard(identity)
            if identity in self._again:
                self._again.remove(identity)

    def should_stop(self, trial: "Trial | int", step: int, value: float) -> bool:
        """As Trial.should_stop."""
        with self._lock:
            identity, go_on = self._identify(trial), c_bool()
            check(library().ql_ga_report(self._handle, identity, step, number_of(value, "what is reported"),
                                         byref(go_on)))
            if not go_on:
                self._pruned.add(identity)
            return not go_on

    def add(self, params: Any, result: Any = None) -> None:
        """Adds a guess, which is asked for soon, or with its `result` a point that costs no evaluation."""
        with self._lock:
            values = None if result is None else self._read(result)[1]
            check(library().ql_ga_add(self._handle, yaml_of(write_params(self._layout, params)), values))

    # ---- Looking ----

    @property
    def stopped(self) -> str | None:
        """None while the search goes on. Then it is the rule that ended it, or "exhausted"."""
        with self._lock:
            return text(library().ql_ga_stopped(self._handle)) or None

    @property
    def seed(self) -> int:
        """The seed that was given or drawn."""
        return int(library().ql_ga_get(self._handle, b"search.seed"))

    @property
    def evaluations(self) -> int:
        """The trials that have been told."""
        return len(self._told)

    def _with_all_counted(self) -> "Study":
        """The C library counts a result only with the rest of its generation, or after those that were asked for
        before it. So if some are waiting, this gives a copy in which the trials that they wait for have failed."""
        counted = library().ql_ga_evaluations(self._handle)
        if counted >= len(self._told):
            return self
        closed = copy.copy(self)
        awaited = closed._again or closed._draw(1)
        while awaited:
            for identity in awaited:
                check(library().ql_ga_tell(closed._handle, identity, None))
            awaited = closed._draw(1) if library().ql_ga_evaluations(closed._handle) == counted else []
        return closed

    @property
    def front(self) -> list[Candidate]:
        """The candidates that no other beats in every objective."""
        with self._lock:
            study, candidates, count = self._with_all_counted(), POINTER(_library.Candidate)(), c_size_t()
            check(library().ql_ga_best(study._handle, byref(candidates), byref(count)))
            found = [(each.id, each.feasible, each.values[:len(self._names)]) for each in candidates[:count.value]]
            return [Candidate(argument_of(self._layout, json.loads(study._params_of(identity))),
                              dict(zip(self._names, values)), identity, feasible,
                              {name: note for name, note in self._told.get(identity, ("", "", {}))[2].items()
                               if name not in self._names}) for identity, feasible, values in found]

    @property
    def best(self) -> Candidate:
        """The best so far. With several objectives there is none, but a `front`."""
        front = self.front if len(self._objectives) == 1 else None
        if not front:
            raise AttributeError("with several objectives there is no one best; see study.front"
                                 if front is None else "no evaluation has succeeded")
        return front[0]

    @property
    def params(self) -> Any:
        """The best parameters."""
        return self.best.params

    @property
    def value(self) -> float:
        """The best value of the objective."""
        return self.best.value

    def to_pandas(self) -> "pandas.DataFrame":
        """A row for each trial that has been told, in order of id."""
        import pandas
        named = Layout(array=None, choices=self._layout["choices"])
        with self._lock:
            told = sorted(self._told.items())
        return pandas.DataFrame([{"status": status, **argument_of(named, json.loads(params)), **results}
                                 for _, (status, params, results) in told],
                                index=pandas.Index([identity for identity, _ in told], name="id"))

    def __repr__(self) -> str:
        front = self.front
        found = ([f"a front of {len(front)}"] if len(self._objectives) > 1
                 else [f"value={best.value:.6g}, params={best.params!r}" for best in front[:1]])
        return f"<Study: {', '.join([*found, f'{self.evaluations} evaluations', f'{len(self._out)} out'])}>"

    # ---- Pickling ----

    def __getstate__(self) -> dict[str, Any]:
        with self._lock:
            saved, size = c_void_p(), c_size_t()
            check(library().ql_ga_save(self._handle, byref(saved), byref(size)))
            search = ctypes.string_at(saved, size.value)
            library().free(saved)
            return {"format": 1, "search": search, "layout": self._layout, "objectives": self._objectives,
                    "residuals": self._residuals, "out": len(self._out), "told": dict(self._told)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        if state["format"] != 1:
            raise ValueError(f"this Study was pickled by a later release, in format {state['format']}")
        handle = c_void_p()
        check(library().ql_ga_restore(state["search"], len(state["search"]), byref(handle)))
        self._adopt(handle)
        self._layout, self._objectives, self._residuals = state["layout"], state["objectives"], state["residuals"]
        self._out, self._pruned, self._told = {}, set(), state["told"]
        # So that the trials which were out can be told at once, or asked for again.
        self._again = self._draw(state["out"])
