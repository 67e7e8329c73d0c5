"""A trained network, as <quadlink/model.h> offers it."""
import os
import weakref
from ctypes import byref, c_char_p, c_size_t, c_void_p
from typing import Any, NamedTuple, Sequence

import numpy

from ._job import Path
from ._library import ModelColumn, check, library

NUMBERS, LABELS, CODES, TIMES, UNUSED = range(5)


def c_texts(texts: Sequence[str]) -> Any:
    for each in texts:
        if "\0" in each:
            raise ValueError(f"{each!r} holds a zero byte, which is not part of any label or name")
    return (c_char_p * len(texts))(*(each.encode() for each in texts))


class Column(NamedTuple):
    name: str
    kind: int
    labels: list[str]

    def for_c(self) -> ModelColumn:
        return ModelColumn(c_texts([self.name])[0], self.kind, len(self.labels), c_texts(self.labels))


class Model:
    """It is pickled as the text of its model.json."""

    def __init__(self, text: str, name: Path = "the model") -> None:
        self.text, self._handle = text, c_void_p()
        check(library().ql_model_parse(os.fsencode(name), text.encode(), byref(self._handle)))
        weakref.finalize(self, library().ql_model_free, self._handle).atexit = False
        self.inputs = self._columns(library().ql_model_inputs)
        self.outputs = self._columns(library().ql_model_outputs)

    def __reduce__(self) -> tuple[Any, ...]:
        return Model, (self.text,)

    def _columns(self, call: Any) -> list[Column]:
        count = c_size_t()
        first = call(self._handle, byref(count))
        return [Column(each.name.decode(), each.kind, [each.labels[i].decode() for i in range(each.label_count)])
                for each in first[:count.value]]

    def read_cells(self, index: int, cells: Sequence[str]) -> Any:
        numbers = numpy.empty(len(cells))
        check(library().ql_model_read_cells(self._handle, index, c_texts(cells), len(cells), numbers.ctypes.data))
        return numbers

    def predict(self, inputs: Any) -> tuple[Any, Any]:
        """The outputs and the probabilities, for a matrix with a column for each input."""
        rows = len(inputs)
        inputs = numpy.ascontiguousarray(inputs, dtype=float).reshape(rows, len(self.inputs))
        outputs = numpy.empty((rows, len(self.outputs)))
        probabilities = numpy.empty((rows, sum(len(each.labels) for each in self.outputs)))
        check(library().ql_model_predict_numbers(self._handle, inputs.ctypes.data, rows, outputs.ctypes.data,
                                                 probabilities.ctypes.data))
        return outputs, probabilities

    def export_onnx(self, path: Path) -> None:
        check(library().ql_model_export_onnx(self._handle, os.fsencode(path)))
