"""Stores a function in a folder, so that workers on any host can call it, and tells whether it has changed."""
import hashlib
import inspect
import io
import json
import os
import pickle
import sys
import sysconfig
import types
from typing import Any, Callable

import cloudpickle

from . import _worker


def _is_own_module(module: Any) -> bool:
    """Whether it is the user's source, and not part of Python or an installed package."""
    path = getattr(module, "__file__", None) or ""
    return (path.endswith(".py") and module.__name__.partition(".")[0] not in ("__main__", "quadlink")
            and not path.startswith(sysconfig.get_path("stdlib") + os.sep)
            and not {"site-packages", "dist-packages"} & set(path.split(os.sep)))


def _module_of(thing: Any) -> Any:
    if isinstance(thing, types.ModuleType):
        return thing
    owner = thing if isinstance(thing, (type, types.FunctionType)) else type(thing)
    return sys.modules.get(str(owner.__module__))


def _digest(data: bytes) -> int:
    return int.from_bytes(hashlib.blake2b(data, digest_size=16).digest(), "little")


class _Fingerprinter(cloudpickle.CloudPickler):  # type: ignore
    """A pickle differs from one process to the next, and when lines are added above a function. This one puts
    lasting stand-ins for all that does. It also notes the modules that the function names."""

    def __init__(self, modules: set[Any], classes: set[type]) -> None:
        self._bytes = io.BytesIO()
        super().__init__(self._bytes, protocol=4)
        self._modules, self._classes = modules, classes

    def take(self, thing: Any) -> int:
        self.dump(thing)
        return _digest(self._bytes.getvalue())

    def _of(self, thing: Any) -> int:
        return _Fingerprinter(self._modules, self._classes).take(thing)

    def persistent_id(self, thing: Any) -> Any:
        kind = type(thing)
        if kind is str:
            is_script = thing == getattr(sys.modules.get("__main__"), "__file__", None)
            return 0 if is_script else _digest(thing.encode(errors="surrogatepass"))
        if kind in (set, frozenset):
            return sorted(map(self._of, thing))
        if kind is types.CodeType:
            return [thing.co_code, thing.co_consts, thing.co_names, thing.co_varnames]
        if isinstance(thing, (type, types.FunctionType, types.ModuleType)):
            self._modules.add(_module_of(thing))
        if isinstance(thing, type) and (thing.__module__ == "__main__" or "<locals>" in thing.__qualname__):
            members = [] if thing in self._classes else [
                (name, member) for name, member in sorted(vars(thing).items())
                if isinstance(member, types.FunctionType) or not name.startswith(("__", "_abc_"))]
            self._classes.add(thing)
            return [thing.__qualname__, thing.__bases__, members]
        return None


def _own_sources(named: set[Any]) -> dict[str, bytes]:
    """The user's modules that are named or that those use, by the paths at which they can be imported."""
    sources: dict[str, bytes] = {}
    waiting, seen = list(named), set()
    while waiting:
        module = waiting.pop()
        if module in seen:
            continue
        seen.add(module)
        if not _is_own_module(module) or not os.path.isfile(module.__file__):
            continue
        with open(module.__file__, "rb") as file:
            ending = "/__init__.py" if hasattr(module, "__path__") else ".py"
            sources[module.__name__.replace(".", "/") + ending] = file.read()
        waiting += [sys.modules.get(module.__name__.rpartition(".")[0]), *map(_module_of, vars(module).values())]
    return sources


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
        try:
            self._pickled: bytes = cloudpickle.dumps((function, layout))
        except Exception as error:
            raise TypeError(f"the function cannot be sent to its workers: {_name_culprit(function)} cannot be "
                            f"pickled ({error}). Make that inside the function, or in a module that it imports, "
                            "or use a Study, which sends nothing") from error
        named: set[Any] = set()
        try:
            code = _Fingerprinter(named, set()).take((function, layout))
        except (TypeError, AttributeError, pickle.PicklingError, RecursionError):
            code = _digest(self._pickled)
        self._sources = _own_sources(named)
        self.about: dict[str, Any] = {
            "fingerprint": f"{_digest(repr((code, sorted(self._sources.items()))).encode()):032x}",
            "python": sys.executable,
            "place": {"path": [os.path.abspath(entry) for entry in sys.path], "folder": os.getcwd()},
            "objectives": objectives, "fits": fits,
            "takes_trial": takes_trial, "has_numpy": "numpy" in sys.modules or layout["array"] is not None,
            "array": layout["array"],
            "choices": {name: {label: repr(option) for label, option in options.items()}
                        for name, options in layout["choices"].items()}}

    def write(self, folder: str) -> None:
        with open(_worker.__file__, "rb") as script:
            files = {"worker.py": script.read(), "function.pickle": self._pickled,
                     "about.json": json.dumps(self.about, indent=1).encode()}
        files |= {"modules/" + path: source for path, source in self._sources.items()}
        for path, content in files.items():
            os.makedirs(os.path.dirname(path := os.path.join(folder, path)), exist_ok=True)
            with open(path, "wb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
