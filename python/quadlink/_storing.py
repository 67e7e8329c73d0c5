"""The folder `function` of a run that was begun from Python. docs/formats.md has its files."""
import contextlib
import json
import os
import shlex
import shutil
import sys
from typing import TYPE_CHECKING, Any, Iterator

from ._job import Job

if TYPE_CHECKING:
    from ._shipping import Shipment

_FOLDER = "function"


def read_about(run_folder: str) -> dict[str, Any] | None:
    """None unless the run was begun from Python."""
    try:
        with open(os.path.join(run_folder, _FOLDER, "about.json"), encoding="utf-8") as file:
            about: dict[str, Any] = json.load(file)
            return about
    except (FileNotFoundError, NotADirectoryError):
        return None


def _checkpoint_of(run_folder: str) -> tuple[int, int] | None:
    """A run that begins replaces its checkpoint at once, which changes this."""
    try:
        facts = os.stat(os.path.join(run_folder, "checkpoint"))
        return facts.st_ino, facts.st_mtime_ns
    except (FileNotFoundError, NotADirectoryError):
        return None


def _has_succeeded(run_folder: str) -> bool:
    with contextlib.suppress(FileNotFoundError), open(os.path.join(run_folder, "evaluations.csv"), "rb") as table:
        return any(row.split(b",", 5)[4:5] == [b"ok"] for row in table)
    return False


def _name_worker(job: Job, run_folder: str, python: str) -> None:
    home = os.path.join(run_folder, _FOLDER)
    job.set("fitness.worker", f'python={shlex.quote(python)}; exec "${{QUADLINK_PYTHON:-$python}}" worker.py')
    job.set("fitness.folder", home)
    job.set("fitness.files", [home])


@contextlib.contextmanager
def _as_now(shipment: "Shipment") -> Iterator[None]:
    """A stored file cannot change without the run taking the program for another. So if the project or its
    Python has moved since, the workers of this machine are told through the environment."""
    wanted = {"QUADLINK_PYTHON": sys.executable,
              "QUADLINK_PLACE_" + str(shipment.about["fingerprint"]): json.dumps(shipment.about["place"])}
    added = {name: value for name, value in wanted.items() if name not in os.environ}
    os.environ.update(added)
    try:
        yield
    finally:
        for name in added:
            os.environ.pop(name, None)


@contextlib.contextmanager
def _replaced(shipment: "Shipment", run_folder: str) -> Iterator[None]:
    """If the run is refused, the folder is left as it was."""
    home, old = os.path.join(run_folder, _FOLDER), os.path.join(run_folder, _FOLDER + ".old")
    is_new, had_one, checkpoint = not os.path.exists(run_folder), os.path.exists(home), _checkpoint_of(run_folder)
    if had_one:
        shutil.rmtree(old, ignore_errors=True)
        os.rename(home, old)
    try:
        shipment.write(home)
        yield
    finally:
        if checkpoint == _checkpoint_of(run_folder):
            shutil.rmtree(run_folder if is_new else home, ignore_errors=True)
            if had_one:
                os.rename(old, home)
        elif had_one:
            shutil.rmtree(old, ignore_errors=True)


@contextlib.contextmanager
def stored(shipment: "Shipment", job: Job, run_folder: str, resume: bool, accept_changes: bool) -> Iterator[bool]:
    """Makes the function the job's fitness. Gives whether the run is to accept a changed program."""
    holds_run, about = _checkpoint_of(run_folder) is not None, read_about(run_folder)
    if holds_run and not resume:
        raise ValueError(f"{run_folder} holds a run already; continue it with resume=True, or choose another folder")
    if about is None and (holds_run or os.path.exists(os.path.join(run_folder, _FOLDER))):
        raise ValueError(f"{run_folder} holds a run, or a folder {_FOLDER}, that is not from Python; choose another")
    if not (about and holds_run):
        _name_worker(job, run_folder, sys.executable)
        with _replaced(shipment, run_folder):
            yield False
        return
    is_same = about["fingerprint"] == shipment.about["fingerprint"]
    if not is_same and not accept_changes and _has_succeeded(run_folder):
        raise ValueError(f"the function, or the data or modules that it uses, changed since {run_folder} was begun. "
                         "Resume with accept_changes=True, which scores the best candidates again, or start a new "
                         "run, where known= can take over this one's results")
    shipment.about["python"] = about["python"]
    _name_worker(job, run_folder, about["python"])
    with _as_now(shipment), contextlib.nullcontext() if is_same else _replaced(shipment, run_folder):
        yield accept_changes or not is_same
