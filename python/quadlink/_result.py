"""What a run found, read from its folder."""
import io
import json
import os
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, Callable

from ._job import Job, Path
from ._space import Network
from ._storing import read_about
from ._worker import Layout, argument_of

if TYPE_CHECKING:
    import pandas

_FILES = ("result.json", "evaluations.csv", "front.csv", "report.html")
_TYPES = ("real", "integer", "values", "boolean", "choice", "bits", "permutation", "sequence", "network.inputs")
_LISTS = ("bits", "permutation", "network.inputs")


@dataclass
class Candidate:
    """Parameters with their results. `values` has the objectives, and the results that constraints name."""

    __module__ = "quadlink"

    params: Any
    values: dict[str, float]
    id: int | None = None
    feasible: bool = True
    notes: dict[str, Any] = field(default_factory=dict)

    @property
    def value(self) -> float:
        """That of the first objective."""
        return next(iter(self.values.values()))


def _number(cell: str) -> float:
    return int(cell) if cell.lstrip("-").isdigit() else float(cell)


def _text(cell: str) -> str:
    """A table has an apostrophe before what a spreadsheet would run."""
    return cell[1:] if cell.startswith("'") and cell.lstrip("'")[:1] in tuple("=+-@\t\r") else cell


_READERS: dict[str, Callable[[str], Any]] = {"real": float, "boolean": "true".__eq__, "choice": _text,
                                             "sequence": _text, "network.inputs": float}


def _read_params(kinds: dict[str, tuple[str, bool]], row: dict[str, str]) -> dict[str, Any]:
    params = {}
    for name, (kind, is_list) in kinds.items():
        read = _READERS.get(kind, _number)
        if row.get(name):
            params[name] = [read(item) for item in row[name].split()] if is_list else read(row[name])
    return params


def _rows(table: str) -> list[dict[str, str]]:
    import csv
    csv.field_size_limit(max(csv.field_size_limit(), len(table)))
    return [{_text(name): cell for name, cell in row.items()}
            for row in csv.DictReader(io.StringIO(table, newline=""))]


def _shape_of(job: Job, name: str) -> str | None:
    """None unless the parameter is a network."""
    def key(path: str) -> Any:
        return job.get(f"parameters.{name}.network.{path}")

    if key("inputs") is None:
        return None
    hidden: list[str] = []
    while (units := key(f"hidden.{len(hidden)}")) is not None:
        hidden.append(units)
    inputs, *widths, outputs = (int(float(each)) for each in (key("inputs"), *(hidden or [key("hidden") or "0"]),
                                                              key("outputs")))
    return Network(inputs, widths, outputs, key("activation") or "tanh", key("output_activation") or "tanh").shape()


def _largest_first(shares: dict[str, Any]) -> dict[str, Any]:
    if any(isinstance(each, dict) for each in shares.values()):
        return {objective: _largest_first(each) for objective, each in shares.items()}
    return dict(sorted(shares.items(), key=lambda item: -float(item[1])))


class Result:
    """What a search found. It holds all that it shows, so it outlives its folder and can be pickled.

    `details` is the run's result.json, and `folder` is None unless the run was kept.
    """

    __module__ = "quadlink"

    def __init__(self, folder: str, job: Job, layout: Layout) -> None:
        self.folder: str | None = os.path.abspath(folder)
        self._layout = layout.copy()
        self._files = {}
        for name in _FILES:
            if os.path.exists(path := os.path.join(folder, name)):
                with open(path, encoding="utf-8", errors="replace", newline="") as file:
                    self._files[name] = file.read()
        if "result.json" not in self._files:
            raise ValueError(f"{folder} has no result.json, so its run is still going or was killed; resume it")
        self.details: dict[str, Any] = json.loads(self._files["result.json"])
        self._kinds: dict[str, tuple[str, bool]] = {}
        table = self._files.get("evaluations.csv") or self._files.get("front.csv") or ""
        for name in _rows(table.partition("\n")[0] + "\n,")[0] if table else ():
            for kind in _TYPES:
                if job.get(f"parameters.{name}.{kind}") is not None:
                    is_list = kind in _LISTS or job.get(f"parameters.{name}.count") is not None
                    self._kinds[name] = kind, is_list
        names = {*self._kinds, *(self.details.get("best") or {}).get("params", ())}
        self._layout["networks"] = {name: shape for name in names if (shape := _shape_of(job, name))}

    @cached_property
    def best(self) -> Candidate:
        """The best candidate. With several objectives there is none, but a `front`."""
        best = self.details.get("best")
        if not best:
            raise AttributeError("with several objectives there is no one best; see result.front"
                                 if "front" in self.details else "no evaluation has succeeded")
        params = argument_of(self._layout, dict(best["params"])) if "params" in best else None
        return Candidate(params, best["values"], best.get("id"), best["feasible"], best.get("notes", {}))

    @property
    def params(self) -> Any:
        """The best parameters, as the function takes them."""
        return self.best.params

    @property
    def value(self) -> float:
        """The best value of the objective."""
        return self.best.value

    @cached_property
    def front(self) -> list[Candidate]:
        """The candidates that no other beats in every objective, best first by the first."""
        if "front.csv" not in self._files:
            return [self.best] if self.details.get("best") else []
        members = []
        for row in _rows(self._files["front.csv"]):
            identity = int(row.popitem()[1]) if list(row)[-1] in ("id", "trial_id") else None
            values = {name: float(cell) for name, cell in row.items() if name not in self._kinds}
            params = argument_of(self._layout, _read_params(self._kinds, row))
            members.append(Candidate(params, values, identity, self.details["front"].get("feasible", True)))
        return members

    @property
    def importance(self) -> dict[str, Any]:
        """Each parameter's share in the objective's variation, largest first. With several objectives there is
        such a dict under each one's name. It is empty if the trials say too little."""
        return _largest_first(self.details.get("importance", {}))

    @property
    def evaluations(self) -> int:
        return int(self.details["evaluations"])

    @property
    def failures(self) -> int:
        return int(self.details["failures"])

    @property
    def seed(self) -> int:
        """The seed that was given or drawn."""
        return int(self.details["seed"])

    @property
    def status(self) -> str:
        """"finished", "interrupted" or "failed"."""
        return str(self.details["status"])

    def _table(self) -> str:
        if "evaluations.csv" not in self._files:
            raise ValueError("this run has no table of evaluations, since its fitness is not expensive")
        return self._files["evaluations.csv"]

    def to_csv(self, path: Path) -> None:
        """Writes a row for each evaluation, as in a run's evaluations.csv."""
        with open(path, "w", encoding="utf-8", newline="") as file:
            file.write(self._table())

    def to_pandas(self) -> "pandas.DataFrame":
        """A row for each evaluation, in order of id, with its status, parameters, values and notes."""
        import pandas
        table = pandas.read_csv(io.StringIO(self._table()), float_precision="round_trip", keep_default_na=False,
                                na_values=[""], dtype={"parents": str}).rename(columns=_text)
        named = Layout(array=None, choices=self._layout["choices"])
        rows = [argument_of(named, _read_params(self._kinds, row)) for row in _rows(self._table())]
        for name in table.columns:
            if name in self._kinds:
                table[name] = [row.get(name) for row in rows]
            elif not pandas.api.types.is_numeric_dtype(table[name]):
                table[name] = table[name].map(_text, na_action="ignore")
        return table.set_index("id").sort_index()

    def __repr__(self) -> str:
        found = (f"value={self.value:.6g}, params={self.params!r}" if self.details.get("best")
                 else f"a front of {len(self.front)}")
        caveats = [word for word, holds in ((self.status, self.status != "finished"),
                                            ("infeasible", not all(each.feasible for each in self.front[:1])),
                                            (f"{self.failures} failed", self.failures)) if holds]
        return f"<Result: {', '.join([found, f'{self.evaluations} evaluations', *caveats])}>"

    def _repr_html_(self) -> str:
        """The frame keeps the report's styles and the notebook's apart."""
        from html import escape
        page = escape(self._files.get("report.html", ""))
        return (f'<pre>{escape(repr(self))}</pre><iframe sandbox="allow-scripts" title="Report" srcdoc="{page}" '
                'style="width: 100%; height: 40em; border: 0"></iframe>')


def _literal(text: str, otherwise: str) -> Any:
    import ast
    try:
        return ast.literal_eval(text)
    except (ValueError, SyntaxError):
        return otherwise


def load(folder: Path) -> Result:
    """Reads a run folder. It runs no stored code, so a choice that is no plain literal comes as its label."""
    folder = os.fspath(folder)
    job = Job("ql_job_load_run", folder)
    about = read_about(folder) or {"array": None, "choices": {}}
    choices = {name: {label: _literal(text, label) for label, text in options.items()}
               for name, options in about["choices"].items()}
    return Result(folder, job, Layout(array=about["array"], choices=choices))
