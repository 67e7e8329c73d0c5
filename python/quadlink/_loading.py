"""Brings a stored function back in a worker, with the user's modules as they were when it was stored.

A copy of this file is stored among those modules, so it imports nothing of the package.
"""
import functools
import importlib
import importlib.machinery
import os
import pickle
import sys
import types
from typing import Any, BinaryIO, Sequence

STORED_AS = "_quadlink_loading.py"
_WORKER = "QUADLINK_PYTHON_WORKER"  # its process id, so that its children do not count
_replaced_modules = []


def is_worker() -> bool:
    return os.environ.get(_WORKER) == str(os.getpid())


class _StoredLoader(importlib.machinery.SourceFileLoader):
    def __init__(self, name: str, path: str, stored: str) -> None:
        super().__init__(name, path)
        self._stored = stored

    def get_code(self, fullname: str) -> types.CodeType:
        return self.source_to_code(self.get_data(self._stored), self.path)


class _StoredFinder:
    """A module keeps its own place, where it may have data files, but runs the source that was stored. So an
    edit does not reach a run that is under way."""

    def __init__(self, folder: str) -> None:
        self._folder = folder

    def find_spec(self, name: str, path: Sequence[str] | None = None, target: Any = None) -> Any:
        stem = os.path.join(self._folder, *name.split("."))
        stored = next(filter(os.path.isfile, [os.path.join(stem, "__init__.py"), stem + ".py"]), None)
        if stored is None:
            return None
        others = (each.find_spec(name, path, target) for each in sys.meta_path
                  if each is not self and hasattr(each, "find_spec"))
        spec = next(filter(None, others), None)
        if spec and spec.origin and spec.origin.endswith(".py"):
            spec.loader = _StoredLoader(name, spec.origin, stored)
        return spec


def become_worker(modules_folder: str) -> None:
    os.environ[_WORKER] = str(os.getpid())
    sys.meta_path.insert(0, _StoredFinder(modules_folder))


def _find(place: Sequence[str]) -> Any:
    return functools.reduce(getattr, place[1:], importlib.import_module(place[0]))


class _Unpickler(pickle.Unpickler):
    def persistent_load(self, place: Any) -> Any:
        return _find(place)


def load(stored: BinaryIO) -> Any:
    """Gives the function and its layout."""
    become_worker(os.path.dirname(__file__))
    sys.argv, names = pickle.load(stored)
    for name in names:
        importlib.import_module(name)
    loaded, changed, from_main = _Unpickler(stored).load()
    for place, value in changed.items():
        setattr(_find(place[:-1]), place[-1], value)
    # So that the function can pickle what its script defines, as multiprocessing and the saving of a model do.
    _replaced_modules.append(sys.modules["__main__"])
    sys.modules["__main__"] = types.ModuleType("__main__")
    for name, thing in from_main.items():
        thing.__module__, thing.__qualname__ = "__main__", name
        setattr(sys.modules["__main__"], name, thing)
    return loaded
