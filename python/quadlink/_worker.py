"""Calls a user's function for each candidate, as a job's `worker`.

A copy of this file is stored beside the function and run as a script, so it imports the package only to
run a network.
"""
import fcntl
import importlib.util
import json
import mmap
import numbers
import os
import sys
import termios
import time
from typing import Any, BinaryIO, Mapping, TypedDict


class _Networks(TypedDict, total=False):
    networks: dict[str, str]  # their shapes; absent where there are none, since it enters a run's fingerprint


class Layout(_Networks):
    array: list[str] | None  # the parameters, if the function takes them as one array
    choices: dict[str, dict[str, Any]]  # the objects behind the labels, where they differ


def argument_of(layout: Layout, params: dict[str, Any]) -> Any:
    if layout["array"] is not None:
        import numpy
        return numpy.array([params[name] for name in layout["array"]], dtype=float)
    for name, options in layout["choices"].items():
        if name in params:
            label = params[name]
            params[name] = [_own(options[item]) for item in label] if isinstance(label, list) else _own(options[label])
    for name, shape in layout.get("networks", {}).items():
        if name in params:
            params[name] = importlib.import_module("quadlink").Policy(shape, params[name])
    return params


def _own(option: Any) -> Any:
    """A call that changes its list or dict must not change that of later calls."""
    if type(option) is dict:
        return {key: _own(item) for key, item in option.items()}
    return type(option)(map(_own, option)) if type(option) in (list, set) else option


# ---- What the function returns ----

class WrongAnswer(TypeError):
    """The function returned something other than what the job needs."""


def number_of(value: Any, what: str) -> float:
    """Takes the scalars of numpy and its like too, and their arrays of one number."""
    if type(value) is float:
        return value
    try:
        if isinstance(value, (str, bytes)) or "complex" in str(getattr(value, "dtype", "")):
            raise TypeError
        return float(value.item() if hasattr(value, "item") else value)
    except (TypeError, ValueError, OverflowError, RuntimeError):
        hint = "; does every path end with `return`?" if value is None else ""
        raise WrongAnswer(f"{what} must be a number, not {value!r:.200}{hint}") from None


def _residuals_of(value: Any) -> list[float]:
    if isinstance(value, (str, bytes)) or not hasattr(value, "__len__"):
        raise WrongAnswer(f"the residuals must be a list or an array of numbers, not {value!r:.200}")
    return [number_of(each, "a residual") for each in (value.ravel() if hasattr(value, "ravel") else value)]


def results_of(answer: Any, objectives: list[str], fits: bool) -> dict[str, Any]:
    """The answer by name. With `fits`, "residuals" is a list of floats, and otherwise each objective is one."""
    needed = ["residuals"] if fits else objectives
    if isinstance(answer, Mapping):
        results = dict(answer)
    elif len(needed) == 1:
        results = {needed[0]: answer}
    elif hasattr(answer, "__len__") and not isinstance(answer, str) and len(answer) == len(needed):
        results = dict(zip(needed, answer))
    else:
        raise WrongAnswer(f"the result must be a dict or a tuple with {', '.join(needed)}, not {answer!r:.200}")
    for name in needed:
        if name not in results:
            hint = '; say which to optimise, as in objectives="drag"' if name == "fitness" else ""
            raise WrongAnswer(f"the result has no key {name!r}, only {list(results)!r:.200}{hint}")
        what = "the result" if len(needed) == 1 and not isinstance(answer, Mapping) else repr(name)
        results[name] = _residuals_of(results[name]) if fits else number_of(results[name], what)
    return results


def _pair_of(name: Any, value: Any) -> str:
    name = "_".join(str(name).replace("=", " ").replace('"', " ").split()) or "_"
    if hasattr(value, "item") and getattr(value, "shape", None) in ((), (1,)):
        value = value.item()
    if isinstance(value, numbers.Real):
        return f" {name}={int(value) if isinstance(value, numbers.Integral) else float(value)!r}"
    words = " ".join(str(value).replace('"', "'").split())
    return f' {name}="{words:.10000}"'


def _lines_of(answer: Any, objectives: list[str], fits: bool) -> str:
    if type(answer) is float and len(objectives) == 1 and not fits:
        return f"RESULT {answer!r}\n"
    results = results_of(answer, objectives, fits)
    residuals = f"RESIDUALS {' '.join(map(repr, results.pop('residuals')))}\n" if fits else ""
    pairs = "".join(_pair_of(name, value) for name, value in results.items())
    return (f"RESULT{pairs}\n" if pairs else "") + residuals


# ---- Serving ----

class Trial:
    """The second argument of a function that takes two. It is like quadlink.Trial."""

    def __init__(self, request: dict[str, Any], params: Any, requests: BinaryIO, answers: BinaryIO) -> None:
        self.id: int = request["id"]
        self.seed: int = request["seed"]
        self.params = params
        self._requests, self._answers = requests, answers
        self._reported = self._stopped = False

    def should_stop(self, step: float, *values: float) -> bool:
        numbers = " ".join(repr(number_of(value, "what is reported")) for value in (step, *values))
        if not self._stopped:
            self._reported = True
            self._answers.write(f"PROGRESS {numbers} ?\n".encode())
            self._answers.flush()
            self._stopped = self._requests.readline() != b"GO\n"
        return self._stopped


class _Generators:
    """Seeds `random` and `numpy.random` for each trial, or its random numbers would depend on which worker it met,
    and after what. Seeding takes longer than a quick function, so it is spared until something imports them. This
    is on sys.meta_path to see that happen in the middle of a trial."""

    NAMES = ("random", "numpy.random")

    def __init__(self) -> None:
        self._seed: int | None = None
        self._process, self._is_finding = os.getpid(), False

    def seed(self, seed: int) -> None:
        self._seed = seed
        for name in self.NAMES:
            if name in sys.modules:
                sys.modules[name].seed(seed)

    def find_spec(self, name: str, path: Any, target: Any = None) -> Any:
        if name not in self.NAMES or self._seed is None or self._is_finding:
            return None
        if name == "random" and os.getpid() != self._process:
            return None  # Python gives each forked child numbers of its own
        self._is_finding = True
        try:
            spec: Any = importlib.util.find_spec(name)
        finally:
            self._is_finding = False
        if spec:
            load = spec.loader.exec_module

            def load_and_seed(module: Any) -> None:
                load(module)
                if module.__name__ == name:
                    module.seed(self._seed)

            spec.loader.exec_module = load_and_seed
        return spec


class _Ahead:
    """The file through which a node hands over several requests at once. evaluate/program/ahead.h explains it."""

    HEAD_BYTES, TEXT_BYTES = 4 << 10, 60 << 10

    def __init__(self) -> None:
        size, path = self.HEAD_BYTES + self.TEXT_BYTES, os.path.join(os.environ["QL_SCRATCH"], ".quadlink-ahead")
        with open(path, "w+b") as file:
            file.write(bytes(size))  # so that the disk cannot fill up under the mapping
            file.flush()
            try:
                self._file = mmap.mmap(file.fileno(), size)
            except OSError:  # some file systems cannot share a mapping, and requests then come one by one
                os.remove(path)
                self._file = mmap.mmap(-1, size)
        self._head = memoryview(self._file).cast("q")
        self._errors, self._unread = os.dup(2), bytearray(4)
        self._place = self._end = 0

    def take(self) -> Any:
        size, self._head[1] = self._head[1], 0
        self._place, self._end = 2, 0
        self._file.seek(self.HEAD_BYTES)
        return json.loads(self._file[self.HEAD_BYTES:self.HEAD_BYTES + size]) if size else ()

    def hold(self, answer: bytes) -> bool:
        head, place, end = self._head, self._place, self._end + len(answer)
        fcntl.ioctl(self._errors, termios.FIONREAD, self._unread)  # before the due time is read
        now = time.monotonic_ns()
        if self._unread != b"\0\0\0\0" or now >= head[0] or end > self.TEXT_BYTES:
            return False
        self._file.write(answer)
        head[place] = now
        head[place + 1] = self._end = end
        self._place = place + 2
        return True


def _describe_failure(error: BaseException) -> str:
    import traceback
    if not isinstance(error, WrongAnswer):
        traceback.print_exception(type(error), error, error.__traceback__ and error.__traceback__.tb_next)
    name = "TypeError" if isinstance(error, WrongAnswer) else type(error).__name__
    return f"FAIL {name}: {' '.join(str(error).split()):.900}\n"


def serve(function: Any, about: dict[str, Any], requests: BinaryIO, answers: BinaryIO) -> None:
    layout, objectives, fits, takes_trial = (about[key] for key in ("layout", "objectives", "fits", "takes_trial"))
    own_process, decode, stream = os.getpid(), json.JSONDecoder().raw_decode, answers.fileno()
    generators, ahead = _Generators(), _Ahead()
    sys.meta_path.insert(0, generators)
    for line in requests:
        batch = [decode(line.decode())[0], *ahead.take()]
        for request in batch:
            params = argument_of(layout, request["params"])
            generators.seed(request["seed"])
            trial = Trial(request, params, requests, answers) if takes_trial else None
            try:
                answer = function(params, trial) if trial else function(params)
                reply = "FAIL pruned\n" if trial and trial._stopped else _lines_of(answer, objectives, fits)
            except BaseException as error:
                if os.getpid() != own_process:
                    raise
                reply = _describe_failure(error)
            if os.getpid() != own_process:
                os._exit(0)  # the function has forked, and only its parent answers
            unsent = reply.encode("utf-8", "replace")
            if request is batch[-1] or reply[0] == "F" or (trial and trial._reported) or not ahead.hold(unsent):
                break
        while unsent:
            unsent = unsent[os.write(stream, unsent):]


def main() -> None:
    import faulthandler
    faulthandler.enable()
    # Whatever the function or its children print or read must not be taken for the protocol.
    requests, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    home = os.path.dirname(os.path.abspath(__file__))
    with open(os.path.join(home, "about.json"), encoding="utf-8") as file:
        about = json.load(file)
    place = json.loads(os.environ.get("QUADLINK_PLACE_" + about["fingerprint"], "null")) or about["place"]
    # Another interpreter has packages of its own, and must not find those of the first before them.
    is_first = os.path.abspath(sys.executable) == os.path.abspath(about["python"])
    sys.path[:] = [*(place["path"] if is_first else place["path"][:1]), *sys.path[1:], *place["path"],
                   os.path.join(home, "modules")]
    if os.path.isdir(place["folder"]):
        os.chdir(place["folder"])
    if about["array"] is not None:
        __import__("numpy")  # now, and not within the first trial's timeout
    with open(os.path.join(home, "function.pickle"), "rb") as stored:
        function, about["layout"] = __import__("_quadlink_loading").load(stored)
    if "networks" in about["layout"]:
        __import__("quadlink")
    serve(function, about, requests, answers)


if __name__ == "__main__":
    main()
