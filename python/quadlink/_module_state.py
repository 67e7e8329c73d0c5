"""Finds what a program has changed in the user's own modules since it imported them.

A worker imports those modules anew, so without this it would not see `model.RATE = 2` or `model.load(path)`. Only what
differs from a fresh import is sent, since the rest may be large, or be compared by identity.
"""
import enum
import importlib
import os
import pickle
import subprocess
import sys
import tempfile
import time
import types
import warnings
from typing import Any, Iterator, NamedTuple

from . import _loading
from ._fingerprint import Uses, fingerprint, is_named
from ._library import Error
from ._sources import Source

Place = tuple[str, ...]  # a module's name, and then those of attributes
_ABSENT = -1


class Mark(NamedTuple):
    """Enough to tell whether two processes have the same thing in a place."""

    value: int | None
    code: int | None = None


def _members_of(owner: Any, place: Place) -> Iterator[tuple[Place, Any]]:
    if isinstance(owner, types.FunctionType):
        yield from (((*place, name), getattr(owner, name)) for name in ("__defaults__", "__kwdefaults__"))
        return
    for name, value in list(vars(owner).items()):
        if not name.startswith(("__", "_abc_")):
            yield (*place, name), value
            if (isinstance(value, (type, types.FunctionType)) and not isinstance(value, enum.EnumMeta)
                    and (value.__module__, *value.__qualname__.split(".")) == (*place, name)):
                yield from _members_of(value, (*place, name))


def marks_of(name: str, uses: Uses) -> dict[Place, tuple[Mark, Any]]:
    """The globals of a module that is loaded, the attributes of its classes, and its functions' defaults."""
    marks = {}
    for place, value in _members_of(sys.modules[name], (name,)):
        if isinstance(value, types.FunctionType) and is_named(value):
            mark = Mark(fingerprint((value, value.__code__.co_name), uses), fingerprint(value.__code__, uses))
        else:
            mark = Mark(fingerprint(value, uses, vars(sys.modules[name])))
        marks[place] = mark, value
    return marks


def report_fresh_marks(folder: str) -> None:
    """Runs in the process that `_fresh_marks` starts."""
    with open(os.path.join(folder, "question"), "rb") as file:
        names, sys.argv = pickle.load(file)
    _loading.become_worker(os.path.join(folder, "modules"))
    for name in names:
        importlib.import_module(name)
    uses = Uses({"__main__"})
    with open(os.path.join(folder, "answer"), "wb") as file:
        pickle.dump({place: mark for name in names for place, (mark, _) in marks_of(name, uses).items()}, file)


def _fresh_marks(names: list[str], sources: dict[str, Source], arguments: list[str]) -> dict[Place, Mark]:
    with tempfile.TemporaryDirectory(prefix="quadlink-import-") as folder:
        for source in sources.values():
            os.makedirs(os.path.dirname(path := os.path.join(folder, "modules", source.stored_as)), exist_ok=True)
            with open(path, "wb") as file:
                file.write(source.text)
        with open(os.path.join(folder, "question"), "wb") as file:
            pickle.dump((names, arguments), file)
        # It ends without waiting for any threads that the modules start, and their children hold no pipe of ours.
        script = (f"import atexit, os, sys; sys.path[:] = sys.argv[2:]; from {__name__} import report_fresh_marks; "
                  "report_fresh_marks(sys.argv[1]); atexit._run_exitfuncs(); os._exit(0)")
        with open(os.path.join(folder, "log"), "w+", errors="replace") as log:
            subprocess.run([sys.executable, "-c", script, folder, *map(os.fspath, sys.path),
                            os.path.join(folder, "modules")], stdin=subprocess.DEVNULL, stdout=log, stderr=log)
            if not os.path.exists(answer := os.path.join(folder, "answer")):
                log.seek(0)
                raise Error(f"workers need to import {', '.join(names)}, which fails in a new process:\n\n"
                            + log.read()[-4000:].rstrip())
        with open(answer, "rb") as stored:
            marks: dict[Place, Mark] = pickle.load(stored)
            return marks


def _is_newer_than_process(path: str) -> bool:
    with open("/proc/self/stat", "rb") as file:
        started = int(file.read().rpartition(b")")[2].split()[19]) / os.sysconf("SC_CLK_TCK")
    return time.time() - os.path.getmtime(path) < time.clock_gettime(time.CLOCK_BOOTTIME) - started


def _sendable(place: Place, value: Any) -> Any:
    """A wrapper that has taken a function's name and place would be pickled as that name, and so be lost."""
    if isinstance(value, types.FunctionType) and (value.__module__, *value.__qualname__.split(".")) == place:
        copy = types.FunctionType(value.__code__, value.__globals__, None, value.__defaults__, value.__closure__)
        copy.__kwdefaults__ = value.__kwdefaults__
        return copy
    return value


class ModuleState:
    """`changed` has the values that workers must be given. `same` has the places, by the id of their object, in
    which a fresh import makes an equal one. `arguments` has those of the program, if an import needs them."""

    def __init__(self, marks: dict[Place, tuple[Mark, Any]], names: list[str], sources: dict[str, Source]) -> None:
        self.changed: dict[Place, Any] = {}
        self.same: dict[int, Place] = {}
        self.arguments: list[str] = []
        if not names:
            return
        # Without the program's arguments, what a module reads from them counts as a change, which a resume notices.
        try:
            fresh = _fresh_marks(names, sources, sys.argv[:1])
        except Error:
            if not sys.argv[1:]:
                raise
            self.arguments = sys.argv[1:]
            fresh = _fresh_marks(names, sources, sys.argv)
        again = None
        for place, (mark, value) in marks.items():
            first = fresh.get(place, Mark(_ABSENT))
            if mark.value == first.value:
                # Code that differs in an older file was rewritten on import, as by pytest.
                if mark.code != first.code and _is_newer_than_process(sources[place[0]].path):
                    raise ValueError(f"{'.'.join(place)} has been edited since it was imported, so workers would run "
                                     f"other code than this program; restart, or call importlib.reload({place[0]})")
                if not isinstance(value, (type(None), int, float, str, bytes, tuple, type, types.FunctionType,
                                          types.ModuleType)):
                    self.same.setdefault(id(value), place)
            elif mark.value is None:
                warnings.warn(f"{'.'.join(place)} was set after its import and cannot be pickled, so workers do not "
                              "get it; they have to make their own", RuntimeWarning, stacklevel=4)
            else:
                # What every import makes differently, such as a temporary folder, stays each worker's own.
                again = again or _fresh_marks(names, sources, sys.argv[:1] + self.arguments)
                if again.get(place, Mark(_ABSENT)).value == first.value:
                    self.changed[place] = _sendable(place, value)
