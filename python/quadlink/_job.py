"""From the keyword arguments of a search to a job."""
import csv
import json
import os
import re
import weakref
from ctypes import byref, c_void_p
from typing import Any, Iterable, Mapping, Union

from ._library import check, library
from ._space import write_params
from ._worker import Layout, results_of

Path = Union[str, "os.PathLike[str]"]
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

    def set_duration(self, key: str, value: float | str | None) -> None:
        self.set(key, value if value is None or isinstance(value, str) else f"{float(value):f}s")

    def get(self, key: str) -> str | None:
        found: bytes | None = library().ql_job_get(self.handle, key.encode())
        return None if found is None else found.decode()


def objectives_of(given: Objectives, direction: str) -> dict[str, str]:
    if isinstance(given, Mapping):
        return dict(given)
    return dict.fromkeys(["fitness"] if given is None else [given] if isinstance(given, str) else given, direction)


def _cell(value: Any) -> Any:
    value = value.tolist() if hasattr(value, "tolist") else value
    return " ".join(map(str, value)) if isinstance(value, (list, tuple)) else value


def _write_pairs(path: str, names: Iterable[str], rows: list[dict[str, Any]]) -> None:
    columns = list(dict.fromkeys([*names, *(name for row in rows for name in row)]))
    with open(path, "w", encoding="utf-8", newline="") as file:
        table = csv.DictWriter(file, columns)
        table.writeheader()
        table.writerows({name: _cell(value) for name, value in row.items()} for row in rows)


def write_known(known: Any, names: Iterable[str], layout: Layout, objectives: list[str],
                folder: str) -> list[Any] | None:
    """Gives `search.known`. Results that are not in a file yet are written to tables in the folder."""
    if known is None:
        return None
    sources: list[Any] = []
    rows = []
    is_single = isinstance(known, (str, os.PathLike)) or hasattr(known, "to_csv")
    for place, source in enumerate([known] if is_single else known):
        path = os.path.join(folder, f"known-{place}.csv")
        if isinstance(source, (str, os.PathLike, Mapping)):
            sources.append(source)
        elif getattr(type(source), "to_pandas", None) and source.folder:
            sources.append(source.folder)  # which has the residuals too
        elif hasattr(source, "to_csv"):
            source.to_csv(path)
            sources.append({"file": path, "separator": "comma", "decimal": "point"})
        elif isinstance(source, (tuple, list)) and len(source) == 2:
            rows.append(write_params(layout, source[0]) | results_of(source[1], objectives, False))
        else:
            raise TypeError("known takes results, run folders, tables, and pairs of parameters and their "
                            f"value, not {source!r:.200}")
    if rows:
        _write_pairs(path := os.path.join(folder, "known.csv"), names, rows)
        sources.append({"file": path, "separator": "comma", "decimal": "point"})
    return sources or None


def describe_search(job: Job, parameters: dict[str, Any], layout: Layout, *, objectives: dict[str, str],
                    constraints: str | Iterable[str] | None, residuals: int, noisy: bool, seed: int | None,
                    method: str | None, parallel: int | str | None, start: Iterable[Any] | None,
                    search: Mapping[str, Any] | None, evaluations: int | None, time: float | str | None,
                    target: float | None) -> None:
    """Sets the keys that a run and a Study share."""
    job.set("parameters", parameters, "space")
    job.set("fitness.objectives", objectives)
    job.set("fitness.constraints",
            [constraints] if isinstance(constraints, str) else list(constraints or ()) or None)
    job.set("fitness.residuals", residuals or None)
    job.set("fitness.noisy", noisy or None)
    for key, value in (search or {}).items():
        job.set("search." + key, value, f"search[{key!r}]")
    job.set("search.seed", seed)
    job.set("search.method", method)
    job.set("search.parallel", parallel)
    if isinstance(start, Mapping):
        start = [start]
    job.set("search.start", None if start is None else [write_params(layout, each) for each in start] or None)
    job.set("stop.evaluations", evaluations)
    job.set_duration("stop.time", time)
    job.set("stop.fitness", target, "target")
