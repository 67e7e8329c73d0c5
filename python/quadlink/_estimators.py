"""Networks as scikit-learn estimators. The C library trains them and predicts."""
import inspect
import json
import numbers
import os
from ctypes import byref
from typing import Any, Iterable, Mapping, TypeVar

import numpy

try:
    from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
except ImportError as error:
    raise ImportError("quadlink.Classifier and quadlink.Regressor need scikit-learn; install it") from error
from sklearn.utils import check_array, check_consistent_length, check_random_state, column_or_1d, validation
from sklearn.utils.multiclass import check_classification_targets

from ._columns import columns_of, describe, inputs_for, is_frame, is_number, spelling
from ._job import Job, Path
from ._library import ModelColumn, ModelData, Settings, check, library
from ._model import CODES, LABELS, NUMBERS, UNUSED, Column, Model
from ._running import set_workers
from ._session import Session

Self = TypeVar("Self", bound="_Network")

# scikit-learn 1.6 renamed it.
_FINITE = ("ensure_all_finite" if "ensure_all_finite" in inspect.signature(check_array).parameters
           else "force_all_finite")

_ARGUMENTS = """
    X is an array or a data frame. Numbers are taken as they are, text and categories as labels, and NaN and None
    as missing. The inputs need no scaling or encoding. None gives an argument the default of `quadlink train`.

    Args:
        hidden: The units in each hidden layer, such as (32, 16). () is a linear model.
        activation: "sigmoid", "tanh" or "relu".
        penalty: How strongly large weights are held back.
        method: Such as "adam", "memetic" or "sgd".
        categorical: The names or indices of columns that hold labels, although they look like numbers.
        search: Further keys of a job's `search`, such as {"population": 16}.
        stop: The keys of a job's `stop`, such as {"time": "30s"}.
        workers: The threads that train. The default is one for each core.
        random_state: A whole number is the seed, and gives the same model for any workers.

    Attributes:
        n_features_in_, feature_names_in_: The columns of X.
        result_: What a run's result.json holds, such as a linear model's "coefficients". A loaded model has none.
    """


def _numbers_where_spelt(texts: Any) -> Any:
    """numpy makes text of every cell if one is text, which hides the columns of numbers."""
    table = texts.astype(object)
    for index in range(table.shape[1]):
        try:
            table[:, index] = texts[:, index].astype(float)
        except ValueError:
            pass
    return table


class _Network(BaseEstimator):  # type: ignore[misc]
    def __init__(self, hidden: int | Iterable[int] | None = None, *, activation: str | None = None,
                 penalty: float | None = None, method: str | None = None,
                 categorical: Iterable[str | int] | None = None, search: Mapping[str, Any] | None = None,
                 stop: Mapping[str, Any] | None = None, workers: int | None = None, random_state: Any = None) -> None:
        self.hidden = hidden
        self.activation = activation
        self.penalty = penalty
        self.method = method
        self.categorical = categorical
        self.search = search
        self.stop = stop
        self.workers = workers
        self.random_state = random_state

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_model")

    def _table(self, X: Any, reset: bool) -> Any:
        """A frame stays one, since its columns have types of their own."""
        table = X
        if not is_frame(X) or 0 in X.shape:
            table = check_array(X, dtype=None, estimator=self, input_name="X", **{_FINITE: False})
            if table.dtype.kind in "SU":
                table = (numpy.array(X, dtype=object) if isinstance(X, (list, tuple))
                         else _numbers_where_spelt(table) if reset else table)
        if hasattr(validation, "validate_data"):
            validation.validate_data(self, X, reset=reset, skip_check_array=True)
        else:
            self._check_feature_names(X, reset=reset)
            self._check_n_features(table, reset=reset)
        return table

    def _categorical_indices(self, names: list[str]) -> set[int]:
        given = self.categorical
        found = set()
        for each in [] if given is None else [given] if isinstance(given, (str, numbers.Integral)) else given:
            if isinstance(each, str) and each and each in names:
                found.add(names.index(each))
            elif is_number(each) and each in range(-len(names), len(names)):
                found.add(int(each) % len(names))
            else:
                raise ValueError(f"categorical has {each!r}, which is neither the name nor the index of a column of X")
        return found

    def _job(self) -> Job:
        job = Job()
        for name in "hidden", "activation", "penalty":
            job.set("network." + name, getattr(self, name))
        for section in "search", "stop":
            for key, value in (getattr(self, section) or {}).items():
                job.set(f"{section}.{key}", value, f"{section}[{key!r}]")
        job.set("search.method", self.method)
        seed = self.random_state
        if not isinstance(seed, numbers.Integral):
            seed = check_random_state(seed).randint(2 ** 31 - 1)
        job.set("search.seed", seed, "random_state")
        set_workers(job, self.workers)
        return job

    def _outputs(self, y: Any) -> tuple[list[tuple[int, list[str]]], Any]:
        """Each target's kind and labels, and their numbers."""
        raise NotImplementedError

    def _adopt(self, model: Model) -> None:
        """Sets what `_outputs` would have, for a model that was loaded."""
        raise NotImplementedError

    def fit(self: Self, X: Any, y: Any) -> Self:
        """Trains on every row. y has a value for each, or a column for each of several targets."""
        self.__dict__.pop("_model", None)
        table = self._table(X, reset=True)
        if y is None:
            raise ValueError(f"{type(self).__name__} requires y to be passed, but the target y is None")
        outputs, targets = self._outputs(y)
        check_consistent_length(table, targets)
        if len(targets) == 1:
            raise ValueError("there is nothing to learn from 1 sample")
        names = list(getattr(self, "feature_names_in_", [""] * table.shape[1]))
        columns, inputs = describe(columns_of(table), names, self._categorical_indices(names))
        columns += [Column(name, *output) for name, output in zip(_target_names(y, len(outputs), names), outputs)]

        # The job borrows these.
        described = [each.for_c() for each in columns]
        values = numpy.ascontiguousarray(numpy.column_stack([*inputs, targets]), dtype=float)
        data = ModelData((ModelColumn * len(columns))(*described), len(names), len(outputs), len(values),
                         values.ctypes.data)
        job = self._job()
        check(library().ql_job_set_data(job.handle, byref(data)))
        session = Session(job, Settings(no_folder=True, hosts=1, threads=self.workers or 0), progress=False)
        session.run()
        if session.interrupted:
            raise KeyboardInterrupt
        if session.error:
            raise session.error
        self.result_ = json.loads(session.result_json)
        self._model = Model(session.model_json)
        return self

    def _answers(self, X: Any) -> tuple[Any, Any]:
        validation.check_is_fitted(self)
        names = list(getattr(self, "feature_names_in_", []))
        # A model from a file takes its columns by name, as `quadlink predict` does.
        needed = {each.name for each in self._model.inputs if each.kind != UNUSED}
        if not hasattr(self, "result_") and names and is_frame(X) and needed <= set(X.columns):
            X = X.reindex(columns=names)
        return self._model.predict(inputs_for(self._model, self._table(X, reset=False)))

    def save(self, path: Path) -> None:
        """Writes a model.json, which `quadlink predict`, the C library and `load` read."""
        validation.check_is_fitted(self)
        with open(path, "w", encoding="utf-8") as file:
            file.write(self._model.text)

    def export_onnx(self, path: Path) -> None:
        """Writes the file that `quadlink export` would."""
        validation.check_is_fitted(self)
        self._model.export_onnx(path)

    @classmethod
    def load(cls: type[Self], path: Path) -> Self:
        """A fitted estimator, from a model.json or the run folder that has one."""
        path = os.path.join(path, "model.json") if os.path.isdir(path) else path
        with open(path, encoding="utf-8") as file:
            model = Model(file.read(), path)
        classifies = model.outputs[0].kind != NUMBERS
        if classifies != issubclass(cls, Classifier):
            raise ValueError(f"{os.fspath(path)} predicts {'classes' if classifies else 'numbers'}; load it with "
                             f"quadlink.{'Classifier' if classifies else 'Regressor'}.load")
        loaded = cls()
        loaded._model, loaded.n_features_in_ = model, len(model.inputs)
        if model.inputs[0].name:
            loaded.feature_names_in_ = numpy.array([each.name for each in model.inputs], dtype=object)
        loaded._adopt(model)
        return loaded


def _target_names(y: Any, count: int, inputs: list[str]) -> list[str]:
    if not any(inputs):
        return [""] * count
    names = list(inputs)
    for index, name in enumerate(y.columns if is_frame(y) else [getattr(y, "name", None)] * count):
        name = name if isinstance(name, str) and name else f"y{index + 1}" if count > 1 else "y"
        while name in names:
            name += "_"
        names.append(name)
    return names[len(inputs):]


def _classes_of(column: Column) -> Any:
    for kind in (int, float) if column.kind == CODES else ():
        try:
            values = [kind(label) for label in column.labels]
        except ValueError:
            continue
        if list(map(spelling, values)) == column.labels:
            return numpy.array(values)
    return numpy.array([False, True] if column.labels == ["False", "True"] else column.labels)


class Classifier(ClassifierMixin, _Network):  # type: ignore[misc]
    __module__ = "quadlink"
    __doc__ = """A network that predicts a class, or several targets that have two classes each.
    """ + _ARGUMENTS + """    classes_: The classes in order, or with several targets a list of each one's two.
    """

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = True
        return tags

    def _more_tags(self) -> dict[str, bool]:
        return {"allow_nan": True, "multilabel": True}

    def _outputs(self, y: Any) -> tuple[list[tuple[int, list[str]]], Any]:
        y = check_array(y, dtype=None, ensure_2d=False, estimator=self, input_name="y")
        y = column_or_1d(y, warn=True) if y.ndim == 2 and y.shape[1] == 1 else y
        columns = list(y.reshape(len(y), -1).T)
        if y.ndim == 2 and y.dtype == object:  # as from a frame whose columns differ in type
            columns = [numpy.array(each.tolist()) for each in columns]
        for each in columns:
            check_classification_targets(each)
        # One of several tags may be absent from the rows, as from a fold's.
        is_indicator = y.ndim == 2 and y.dtype.kind in "biuf" and numpy.isin(y, (0, 1)).all()
        classes = [numpy.array([0, 1], y.dtype) if is_indicator else numpy.unique(each) for each in columns]
        if any(len(each) < 2 for each in classes):
            raise ValueError("y has only one class, so there is nothing to learn")
        if y.ndim == 2 and any(len(each) > 2 for each in classes):
            raise ValueError("each of several targets must have two classes; use MultiOutputClassifier for more")
        self.classes_ = classes if y.ndim == 2 else classes[0]
        return ([(CODES if is_number(each[0]) else LABELS, list(map(spelling, each))) for each in classes],
                numpy.column_stack([numpy.searchsorted(*pair) for pair in zip(classes, columns)]))

    def _adopt(self, model: Model) -> None:
        classes = [_classes_of(each) for each in model.outputs]
        self.classes_ = classes if len(classes) > 1 else classes[0]

    def predict(self, X: Any) -> Any:
        """The class of each row, or a column of them for each target."""
        places = self._answers(X)[0].astype(int).T
        if len(places) == 1:
            return self.classes_[places[0]]
        kinds = {each.dtype.kind for each in self.classes_}
        return numpy.column_stack([classes[chosen].astype(object) if len(kinds) > 1 else classes[chosen]
                                   for classes, chosen in zip(self.classes_, places)])

    def predict_proba(self, X: Any) -> Any:
        """A column for each of `classes_`. With several targets, a column for the second class of each."""
        outputs, probabilities = self._answers(X)
        return probabilities if outputs.shape[1] == 1 else numpy.ascontiguousarray(probabilities[:, 1::2])


class Regressor(RegressorMixin, _Network):  # type: ignore[misc]
    __module__ = "quadlink"
    __doc__ = """A network that predicts one number or several. With hidden=() it is exact least squares.
    """ + _ARGUMENTS

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags

    def _more_tags(self) -> dict[str, bool]:
        return {"allow_nan": True, "multioutput": True}

    def _outputs(self, y: Any) -> tuple[list[tuple[int, list[str]]], Any]:
        y = check_array(y, dtype=float, ensure_2d=False, estimator=self, input_name="y")
        self._gives_vector = y.ndim == 1
        targets = y.reshape(len(y), -1)
        return [(NUMBERS, [])] * targets.shape[1], targets

    def _adopt(self, model: Model) -> None:
        self._gives_vector = len(model.outputs) == 1

    def predict(self, X: Any) -> Any:
        """The value of each row, or a column of them for each target."""
        outputs = self._answers(X)[0]
        return outputs[:, 0] if self._gives_vector else outputs
