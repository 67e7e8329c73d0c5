"""Finds the user's own modules that a function needs."""
import contextlib
import dis
import importlib.machinery
import importlib.util
import os
import sys
import sysconfig
import types
import warnings
from typing import Any, Iterator, NamedTuple


class Source(NamedTuple):
    path: str
    stored_as: str  # the path at which it can be imported from a folder
    text: bytes
    imports: list[str]


def running_modules() -> set[str]:
    """The modules whose top level has led to this call, the main script among them."""
    names = {"__main__"}
    frame: types.FrameType | None = sys._getframe()
    while frame:
        name = frame.f_globals.get("__name__")
        if frame.f_code.co_name == "<module>" and frame.f_globals is getattr(sys.modules.get(str(name)), "__dict__", 0):
            names.add(str(name))
        frame = frame.f_back
    return names


def is_own_file(path: Any) -> bool:
    """Whether it is the user's source, and not part of Python or an installed package."""
    return (isinstance(path, str) and path.endswith(".py") and os.path.isfile(path)
            and not path.startswith(sysconfig.get_path("stdlib") + os.sep)
            and not {"site-packages", "dist-packages"} & set(path.split(os.sep)))


def imports_of(code: types.CodeType, package: str | None) -> Iterator[str]:
    """The names that its import statements may load, whether or not they have run yet."""
    recent: list[Any] = [0, None]
    for step in dis.get_instructions(code):
        if step.opname == "IMPORT_NAME":
            level, members = recent
            with contextlib.suppress(ImportError):  # a relative import outside a package
                name = importlib.util.resolve_name("." * level + step.argval, package)
                yield from [name, *(f"{name}.{member}" for member in members or ())]
        elif step.opname != "EXTENDED_ARG":
            recent = [recent[1], step.argval]
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from imports_of(constant, package)


def _locate(name: str) -> tuple[Any, Any]:
    """A module's file, and a package's folders. Nothing is imported to find them."""
    if name in sys.modules:
        members = getattr(sys.modules[name], "__dict__", {})
        return members.get("__file__"), members.get("__path__")
    parent = name.rpartition(".")[0]
    if parent:
        folders = _locate(parent)[1]
        # By its last part alone, since a finder would look for the parent of a namespace package in sys.modules.
        spec = folders and importlib.machinery.PathFinder.find_spec(name.rpartition(".")[2], list(folders))
    else:
        spec = importlib.util.find_spec(name)
    return (spec.origin, spec.submodule_search_locations) if spec else (None, None)


def own_source(name: str, scripts: set[str]) -> Source | None:
    """None unless the module is the user's own, and not one of the running scripts."""
    if name.partition(".")[0] == __package__:
        return None
    path, folders = _locate(name)
    if not is_own_file(path) or any(os.path.realpath(path) == os.path.realpath(_locate(each)[0] or "")
                                    for each in scripts):
        return None
    with open(path, "rb") as file:
        text = file.read()
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            code = compile(text, path, "exec", dont_inherit=True)
        imports = list(imports_of(code, name if folders else name.rpartition(".")[0]))
    except (SyntaxError, ValueError):  # which whoever imports it will be told
        imports = []
    return Source(path, name.replace(".", "/") + ("/__init__.py" if folders else ".py"), text, imports)
