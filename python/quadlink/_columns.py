"""From the columns of an array or a data frame to the numbers that the C library takes."""
import datetime
import numbers
import warnings
from typing import Any, Sequence

import numpy

from ._model import CODES, LABELS, NUMBERS, TIMES, UNUSED, Column, Model


def is_frame(table: Any) -> bool:
    return hasattr(table, "iloc") and table.ndim == 2


def columns_of(table: Any) -> list[Any]:
    return [table.iloc[:, i] for i in range(table.shape[1])] if is_frame(table) else list(table.T)


def is_number(value: Any) -> bool:
    return isinstance(value, numbers.Real) and not isinstance(value, (bool, numpy.bool_))


def spelling(value: Any) -> str:
    """As a table would have it. A number is spelt alike whatever its type, since a gap turns ints into floats."""
    if isinstance(value, bytes):
        return value.decode()
    if not is_number(value):
        return str(value)
    return str(int(value)) if isinstance(value, numbers.Integral) else repr(float(value) + 0.0).removesuffix(".0")


def _is_missing(value: Any) -> bool:
    return value is None or type(value).__name__ == "NAType" or (value != value) is True or (
        isinstance(value, numpy.generic) and bool(value != value))


def _objects(column: Any) -> list[Any]:
    """None stands for every way of saying that a value is missing."""
    return [None if _is_missing(each) else each for each in numpy.asarray(column, dtype=object)]


def _kind_of(column: Any, title: str) -> int:
    """What a column holds, by its types alone."""
    kind = column.dtype.kind
    if kind in "biuf":
        return NUMBERS
    if kind == "M":
        return TIMES
    if kind in "cm":
        raise ValueError(f"{'Complex data' if kind == 'c' else 'Durations are'} not supported, in {title}; "
                         "turn them into real numbers")
    present = [each for each in _objects(column) if each is not None]
    if column.dtype.name == "category":
        return CODES if all(map(is_number, present)) else LABELS
    texts = [each for each in present if isinstance(each, (str, bytes))]
    if texts and len(texts) < len(present):
        raise ValueError(f"{title} mixes text, such as {texts[0]!r}, with other values; write NaN for a missing "
                         "number, or list the column under categorical")
    if present and all(isinstance(each, datetime.date) for each in present):
        return TIMES
    return LABELS if texts else NUMBERS


def _numbers(column: Any) -> Any:
    if isinstance(column.dtype, numpy.dtype) and column.dtype.kind in "biuf":
        return numpy.asarray(column, dtype=float)
    return numpy.array([numpy.nan if each is None else float(each) for each in _objects(column)])


def _days(column: Any) -> Any:
    """Since 1970, by the clock on the wall, which is what daily and weekly cycles follow."""
    if getattr(column.dtype, "tz", None):
        column = column.dt.tz_localize(None)
    if column.dtype.kind != "M":
        column = [each.replace(tzinfo=None) if isinstance(each, datetime.datetime) else each
                  for each in _objects(column)]
    times = numpy.asarray(column, dtype="datetime64[us]")
    dates, day = times.astype("datetime64[D]"), numpy.timedelta64(1, "D")
    return (dates - numpy.datetime64(0, "D")) / day + (times - dates) / day


def _labels(column: Any) -> tuple[list[str], Any]:
    """The distinct labels, and each row's place among them or NaN."""
    places: dict[str, int] = {}
    rows = [numpy.nan if each is None else places.setdefault(spelling(each), len(places)) for each in _objects(column)]
    return list(places), numpy.array(rows, dtype=float)


def _title(name: str, index: int) -> str:
    return f"column {name!r}" if name else f"the column at index {index}"


def describe(columns: Sequence[Any], names: Sequence[str], categorical: set[int]) -> tuple[list[Column], list[Any]]:
    """The inputs of a table to learn from, and the numbers of each."""
    described, values = [], []
    for index, (column, name) in enumerate(zip(columns, names)):
        if index in categorical:
            kind = CODES if all(each is None or is_number(each) for each in _objects(column)) else LABELS
        else:
            kind = _kind_of(column, _title(name, index))
        labels, rows = _labels(column) if kind in (LABELS, CODES) else (
            [], _days(column) if kind == TIMES else _numbers(column))
        described.append(Column(name, kind, labels))
        values.append(rows)
    return described, values


def _read(model: Model, index: int, column: Any) -> Any:
    wanted = model.inputs[index]
    if wanted.kind == UNUSED:
        return numpy.zeros(len(column))
    title = _title(wanted.name, index)
    kind = LABELS if wanted.kind in (LABELS, CODES) else _kind_of(column, title)
    if kind == LABELS:
        labels, places = _labels(column)
        known = numpy.append(model.read_cells(index, labels), numpy.nan)
        unseen = [label for label, place in zip(labels, known) if numpy.isnan(place) or place < 0]
        if unseen and wanted.kind in (LABELS, CODES):
            warnings.warn(f"{title} has labels that the model never learnt, such as {unseen[0]!r}", stacklevel=2)
        return known[numpy.where(numpy.isnan(places), -1, places).astype(int)]
    values = _days(column) if kind == TIMES else _numbers(column)
    if (kind == TIMES) != (wanted.kind == TIMES) and not numpy.isnan(values).all():
        raise ValueError(f"{title} must hold {'times' if wanted.kind == TIMES else 'numbers'}, as it did in training")
    return values


def inputs_for(model: Model, table: Any) -> Any:
    """The matrix that a model takes for a table with its columns."""
    if not is_frame(table) and table.dtype.kind in "biuf" and all(
            each.kind in (NUMBERS, UNUSED) for each in model.inputs):
        return table
    return numpy.column_stack([_read(model, index, column) for index, column in enumerate(columns_of(table))])
