"""From the keyword arguments of a search to a job."""
import datetime
import json
import numbers
import os
import re
import weakref
from ctypes import byref, c_void_p
from typing import Any, Iterable, Mapping, Union

from ._library import check, library
from ._space import write_params
from ._worker import Layout

Path = Union[str, "os.PathLike[str]"]
Duration = Union[float, str, datetime.timedelta, None]
Objectives = Union[str, Iterable[str], Mapping[str, str], None]


def _plain(value: Any) -> Any:
    if hasattr(value, "tolist"):
        return value.tolist()
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, range):
        return list(value)
    raise TypeError(f"{value!r} is not a number, a str, a list or a dict")


def yaml_of(value: Any) -> bytes:
    """JSON is YAML, except that YAML reads no surrogate pairs and wants control characters escaped."""
    text = json.dumps(value, ensure_ascii=False, default=_plain)
    return re.sub("[\x7f-\x9f\u2028\u2029]", lambda found: f"\\u{ord(found[0]):04x}", text).encode()


class Job:
    """A ql_job, which starts empty or comes from the call `loader`."""

    def __init__(self, loader: str | None = None, path: Path = "") -> None:
        self.handle = c_void_p()
        check(getattr(library(), loader)(os.fsencode(path), byref(self.handle)) if loader
              else library().ql_job_parse(b"quadlink", b"", byref(self.handle)))
        # A run may still be using it while the interpreter exits.
        weakref.finalize(self, library().ql_job_free, self.handle).atexit = False

    def override(self, key: str, value: Any, origin: str | None = None) -> None:
        """Errors about the value name `origin`, or else the key. None removes it."""
        check(library().ql_job_set(self.handle, key.encode(), yaml_of(value), (origin or key).encode()))

    def set(self, key: str, value: Any, origin: str | None = None) -> None:
        """For an argument, which by default is called as the key's last part. None sets nothing."""
        if value is not None:
            self.override(key, value, origin or key.rpartition(".")[2])

    def set_duration(self, key: str, value: Duration) -> None:
        value = value.total_seconds() if isinstance(value, datetime.timedelta) else value
        self.set(key, value if value is None or isinstance(value, str) else f"{float(value):f}s")

    def get(self, key: str) -> str | None:
        found: bytes | None = library().ql_job_get(self.handle, key.encode())
        return None if found is None else found.decode()


def objectives_of(given: Objectives, direction: str) -> dict[str, str]:
    if isinstance(given, Mapping):
        return dict(given)
    return dict.fromkeys(["fitness"] if given is None else [given] if isinstance(given, str) else given, direction)


def _constraints_of(given: Any) -> list[Any]:
    rules = [given] if isinstance(given, str) or callable(given) else list(given or ())
    if any(map(callable, rules)):
        raise TypeError('a constraint is a text such as "gain >= 80", and not a function; have the function that is '
                        'optimised return a dict with "fitness" and "gain"')
    return rules


def _guesses_of(given: Any) -> list[Any]:
    """A guess may come alone, and may be anything that has `params`, as a Candidate or a Result does."""
    is_single = isinstance(given, Mapping) or hasattr(type(given), "best") or hasattr(given, "feasible")
    guesses = [] if given is None else [given] if is_single else list(given)
    if guesses and all(isinstance(each, numbers.Real) for each in guesses):
        return [guesses]
    return [getattr(each, "params", each) for each in guesses]


def describe_search(job: Job, parameters: dict[str, Any], layout: Layout, *, objectives: dict[str, str],
                    constraints: str | Iterable[str] | None, residuals: int, noisy: bool, seed: int | None,
                    method: str | None, parallel: int | str | None, start: Iterable[Any] | None,
                    search: Mapping[str, Any] | None, evaluations: int | None, time: Duration,
                    target: float | None) -> None:
    """Sets the keys that a run and a Study share."""
    job.set("parameters", parameters, "space")
    job.set("fitness.objectives", objectives)
    job.set("fitness.constraints", _constraints_of(constraints) or None)
    job.set("fitness.residuals", residuals or None)
    job.set("fitness.noisy", noisy or None)
    for key, value in (search or {}).items():
        job.set("search." + key, value, f"search[{key!r}]")
    job.set("search.seed", seed)
    job.set("search.method", method)
    job.set("search.parallel", parallel)
    job.set("search.start", [write_params(layout, each) for each in _guesses_of(start)] or None)
    job.set("stop.evaluations", evaluations)
    job.set_duration("stop.time", time)
    job.set("stop.fitness", target, "target")
