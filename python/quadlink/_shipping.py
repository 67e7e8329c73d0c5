"""Stores a function in a folder, so that workers on any host can call it, and tells whether it has changed."""
import contextlib
import inspect
import io
import json
import os
import pickle
import sys
import types
from typing import Any, Callable, Iterator

import cloudpickle

from . import _loading, _worker
from ._fingerprint import Pickler, Uses, digest, fingerprint
from ._module_state import Mark, ModuleState, Place, marks_of
from ._sources import Source, imports_of, is_own_file, own_source, running_modules


def refuse_search_on_import() -> None:
    """Otherwise each worker would start workers of its own, without end."""
    if _loading.is_worker() and (modules := sorted(running_modules() - {"__main__"})):
        raise RuntimeError(f"a worker has to import {' and '.join(modules)}, which starts a search; put that call "
                           'under if __name__ == "__main__"')


@contextlib.contextmanager
def _pickled_whole(scripts: set[str]) -> Iterator[None]:
    """A module that starts a search as it is imported is like the main script: no worker may import it."""
    modules = [sys.modules[name] for name in scripts - {"__main__"} - cloudpickle.list_registry_pickle_by_value()]
    for module in modules:
        cloudpickle.register_pickle_by_value(module)
    try:
        yield
    finally:
        for module in modules:
            cloudpickle.unregister_pickle_by_value(module)


def _gather_modules(uses: Uses) -> tuple[dict[str, Source], dict[Place, tuple[Mark, Any]]]:
    """The user's modules that are used, directly or not, and what those that are loaded hold."""
    sources: dict[str, Source] = {}
    marks: dict[Place, tuple[Mark, Any]] = {}
    seen = {""}
    while True:
        while uses.functions:
            function = uses.functions.pop()
            uses.modules.update(imports_of(function.__code__, function.__globals__.get("__package__")))
        if not (waiting := sorted(uses.modules - seen)):
            return sources, marks
        seen.update(waiting)
        for name in waiting:
            if source := own_source(name, uses.scripts):
                sources[name] = source
                uses.modules.update([name.rpartition(".")[0], *source.imports])
                marks |= marks_of(name, uses) if name in sys.modules else {}


class _SharingPickler(Pickler):
    """An object that the function shares with a module, as after `from model import settings`, stays shared."""

    def __init__(self, file: io.BytesIO, scripts: set[str], places: dict[int, Place]) -> None:
        super().__init__(file, scripts)
        self._places = places

    def persistent_id(self, thing: Any) -> Place | None:
        return self._places.get(id(thing))


def _name_culprit(function: Any) -> str:
    variables = dict(getattr(function, "__dict__", {}))
    if isinstance(function, types.FunctionType):
        used = inspect.getclosurevars(function)
        variables |= {**used.globals, **used.nonlocals}
    for name, value in variables.items():
        try:
            cloudpickle.dumps(value)
        except Exception:
            return f"it uses {name}, which"
    return "it"


@contextlib.contextmanager
def _explained(function: Any) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        raise TypeError(f"the function cannot be sent to its workers: {_name_culprit(function)} cannot be "
                        f"pickled ({error}). Make that inside the function, or in a module that it imports, "
                        "or use a Study, which sends nothing") from error


def _takes_trial(function: Callable[..., Any]) -> bool:
    if not callable(function):
        raise TypeError(f"the first argument must be a function, not {function!r:.200}")
    try:
        parameters = inspect.signature(function).parameters.values()
    except (TypeError, ValueError):  # a built-in function may have no signature
        return False
    needed = [each.name for each in parameters if each.default is each.empty
              and each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD)]
    if not parameters or needed[1:] not in ([], ["trial"]):
        raise TypeError(f"the function takes ({', '.join(needed)}), but it is given all the parameters as one "
                        "argument, and may have a second that is called trial; wrap it, as in lambda p: f(**p)")
    return [each.name for each in parameters][1:2] == ["trial"]


class Shipment:
    """A function with all that its workers need."""

    def __init__(self, function: Callable[..., Any], layout: _worker.Layout, objectives: list[str],
                 fits: bool) -> None:
        takes_trial = _takes_trial(function)
        uses = Uses({name for name in running_modules()
                     if name == "__main__" or is_own_file(getattr(sys.modules[name], "__file__", None))})
        with _pickled_whole(uses.scripts):
            code = fingerprint((function, layout), uses)
            if code is None:
                with _explained(function):
                    code = digest(cloudpickle.dumps((function, layout)))
            self._sources, marks = _gather_modules(uses)
            loaded = [name for name in list(sys.modules) if name in self._sources]
            state = ModuleState(marks, loaded, self._sources)
            pickled = io.BytesIO()
            pickle.dump((sys.argv, loaded), pickled)
            with _explained(function):
                _SharingPickler(pickled, uses.scripts, state.same).dump(
                    ((function, layout), state.changed, uses.from_main))
        self._pickled = pickled.getvalue()
        parts = (code, sorted((each.stored_as, each.text) for each in self._sources.values()), state.arguments,
                 sorted((place, marks[place][0]) for place in state.changed))
        self.about: dict[str, Any] = {
            "fingerprint": f"{digest(repr(parts).encode()):032x}",
            "python": sys.executable,
            "place": {"path": [os.path.abspath(entry) for entry in sys.path], "folder": os.getcwd()},
            "objectives": objectives, "fits": fits,
            "takes_trial": takes_trial,
            "array": layout["array"],
            "choices": {name: {label: repr(option) for label, option in options.items()}
                        for name, options in layout["choices"].items()}}

    def write(self, folder: str) -> None:
        with open(_worker.__file__, "rb") as script, open(_loading.__file__, "rb") as loading:
            files = {"worker.py": script.read(), "function.pickle": self._pickled,
                     "about.json": json.dumps(self.about, indent=1).encode(),
                     "modules/" + _loading.STORED_AS: loading.read()}
        files |= {"modules/" + source.stored_as: source.text for source in self._sources.values()}
        for path, content in files.items():
            os.makedirs(os.path.dirname(path := os.path.join(folder, path)), exist_ok=True)
            with open(path, "wb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
