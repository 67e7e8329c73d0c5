"""A number for any object that can be pickled, which is the same in every process that makes it in the same way."""
import functools
import hashlib
import io
import sys
import types
from typing import Any

import cloudpickle

_CACHED: Any = type(functools.cache(len))


def digest(data: bytes) -> int:
    return int.from_bytes(hashlib.blake2b(data, digest_size=16).digest(), "little")


def is_named(thing: Any) -> bool:
    """Whether a function or a class can be found by its module and name."""
    found: Any = sys.modules.get(str(getattr(thing, "__module__", None)))
    for part in getattr(thing, "__qualname__", "?").split("."):
        found = getattr(found, part, None)
    return found is thing


class Uses:
    """What the objects that were fingerprinted need. `scripts` are the modules that a worker must not import, so
    that their functions and classes are pickled whole."""

    def __init__(self, scripts: set[str]) -> None:
        self.scripts = scripts
        self.modules: set[str] = set()  # those that unpickling imports
        self.functions: set[types.FunctionType] = set()  # those that are pickled whole
        self.from_main: dict[str, Any] = {}  # the functions and classes at the top of the main script

    def note(self, thing: Any) -> bool:
        """Takes a function or a class, and gives whether it is pickled whole."""
        module, has_name = str(getattr(thing, "__module__", None)), is_named(thing)
        if has_name and module not in self.scripts:
            self.modules.add(module)
            return False
        if has_name and module == "__main__" and "." not in thing.__qualname__:
            self.from_main[thing.__qualname__] = thing
        if isinstance(thing, types.FunctionType):
            self.functions.add(thing)
        return True


class Pickler(cloudpickle.CloudPickler):  # type: ignore
    """Also takes a script's functions under functools.cache, which would be pickled as names that workers lack."""

    def __init__(self, file: io.BytesIO, scripts: set[str], protocol: int | None = None) -> None:
        super().__init__(file, protocol=protocol)
        self._scripts = scripts

    def reducer_override(self, thing: Any) -> Any:
        if type(thing) is _CACHED and (thing.__module__ in self._scripts or not is_named(thing)):
            return (lambda function, options: functools.lru_cache(**options)(function),
                    (thing.__wrapped__, thing.cache_parameters()))
        return super().reducer_override(thing)


class _Fingerprinter(Pickler):
    """A pickle differs from one process to the next, and when lines are added above a function. This one puts
    lasting stand-ins for all that does."""

    def __init__(self, uses: Uses, classes: set[type], home: Any) -> None:
        self._bytes = io.BytesIO()
        super().__init__(self._bytes, uses.scripts, protocol=4)
        self._uses, self._classes, self._home = uses, classes, home
        self._script_files = {__file__, *(getattr(sys.modules.get(name), "__file__", None) for name in uses.scripts)}

    def take(self, thing: Any) -> int:
        self.dump(thing)
        return digest(self._bytes.getvalue())

    def persistent_id(self, thing: Any) -> Any:
        kind = type(thing)
        if kind is str:
            return 0 if thing in self._script_files else digest(thing.encode(errors="surrogatepass"))
        if kind in (set, frozenset):
            return sorted(_Fingerprinter(self._uses, self._classes, self._home).take(each) for each in thing)
        if kind is types.CodeType:
            return [thing.co_code, thing.co_consts, thing.co_names, thing.co_varnames]
        if kind is types.FunctionType and thing.__globals__ is self._home and not is_named(thing):
            return [thing.__code__, thing.__defaults__, thing.__closure__]
        if isinstance(thing, types.ModuleType):
            self._uses.modules.add(thing.__name__)
        elif callable(thing) and hasattr(thing, "__qualname__") and self._uses.note(thing) and isinstance(thing, type):
            if thing.__module__ in self._uses.scripts or "<locals>" in thing.__qualname__:
                members = [] if thing in self._classes else [
                    (name, member) for name, member in sorted(vars(thing).items())
                    if isinstance(member, types.FunctionType) or not name.startswith(("__", "_abc_"))]
                self._classes.add(thing)
                return [thing.__qualname__, thing.__bases__, members]
        return None


def fingerprint(thing: Any, uses: Uses, home: dict[str, Any] | None = None) -> int | None:
    """None if it cannot be pickled. Functions whose globals are `home` count without those."""
    try:
        return _Fingerprinter(uses, set(), home).take(thing)
    except Exception:
        return None
