"""From the argument `known` to a job's `search.known`."""
import csv
import io
import os
import warnings
from typing import Any, Iterable, Mapping

from ._space import label_in, write_params
from ._worker import Layout, results_of


def _cell(value: Any) -> Any:
    value = value.tolist() if hasattr(value, "tolist") else value
    return " ".join(map(str, value)) if isinstance(value, (list, tuple)) else value


def _table_of(names: Iterable[Any], rows: list[dict[str, Any]]) -> str:
    text = io.StringIO(newline="")
    table = csv.DictWriter(text, list(dict.fromkeys([*names, *(name for row in rows for name in row)])))
    table.writeheader()
    table.writerows({name: _cell(value) for name, value in row.items()} for row in rows)
    return text.getvalue()


def _rows_of(frame: Any, layout: Layout) -> list[dict[str, Any]]:
    """A DataFrame may have a choice as its object or its label, and pandas does not tell None from no value."""
    rows: list[dict[str, Any]] = frame.astype(object).where(frame.notna(), None).to_dict("records")
    for row in rows:
        for name in layout["choices"].keys() & row.keys():
            try:
                row[name] = label_in(name, layout["choices"][name], row[name])
            except ValueError:
                pass  # the run leaves out the row, and says so, unless this is a label
    return rows


def _results_of(answer: Any, objectives: list[str], fits: bool) -> dict[str, Any]:
    if not fits or not ("residuals" in answer if isinstance(answer, Mapping) else hasattr(answer, "__len__")):
        return results_of(answer, objectives, False)
    results = results_of(answer, objectives, True)
    squares = sum(each * each for each in results.pop("residuals"))
    return results | {objectives[0]: squares}


def _store(table: str, path: str, resumes: bool) -> dict[str, str]:
    if resumes and os.path.exists(path):
        with open(path, encoding="utf-8", newline="") as file:
            if file.read() != table:
                warnings.warn("known has changed, but a resumed run keeps the results that it began with; to use "
                              "the new ones, start a new run that also names this one", RuntimeWarning, stacklevel=4)
    else:
        with open(path, "w", encoding="utf-8", newline="") as file:
            file.write(table)
    return {"file": path, "separator": "comma", "decimal": "point"}


def write_known(known: Any, names: Iterable[str], layout: Layout, objectives: list[str], fits: bool,
                folder: str) -> list[Any] | None:
    """Results that are not in a file yet are written to tables in the folder."""
    if known is None:
        return None
    sources: list[Any] = []
    rows = []
    resumes = os.path.exists(os.path.join(folder, "checkpoint"))
    is_single = isinstance(known, (str, os.PathLike)) or hasattr(known, "columns") or hasattr(known, "to_pandas")
    for place, source in enumerate([known] if is_single else known):
        path = os.path.join(folder, f"known-{place}.csv")
        if isinstance(source, (str, os.PathLike, Mapping)):
            sources.append(source)
        elif hasattr(type(source), "_table"):  # a Result, whose folder has the residuals too
            sources.append(source.folder or _store(source._table(), path, resumes))
        elif hasattr(source, "columns") or hasattr(source, "to_pandas"):
            frame = source.to_pandas() if hasattr(type(source), "to_pandas") else source
            if len(frame):
                sources.append(_store(_table_of(frame.columns, _rows_of(frame, layout)), path, resumes))
        elif isinstance(source, (tuple, list)) and len(source) == 2:
            rows.append(write_params(layout, source[0]) | _results_of(source[1], objectives, fits))
        else:
            raise TypeError("known takes a list of results, studies, run folders, tables, and pairs of parameters "
                            f"and their value, as in [(params, 0.5)], not {source!r:.200}")
    if rows:
        sources.append(_store(_table_of(names, rows), os.path.join(folder, "known.csv"), resumes))
    return sources or None
