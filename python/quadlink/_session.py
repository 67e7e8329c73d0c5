"""One call of ql_job_run, on a thread of its own, so that the caller's thread still hears Ctrl-C."""
import atexit
import math
import os
import threading
import warnings
from collections import deque
from ctypes import byref, c_void_p
from typing import Any, Callable, Iterable

from ._job import Job, Path
from ._library import CANCELLED, PROGRAM, ProgressCallback, SayCallback, Settings, check, error_of, library, text
from ._progress import Display, Standing


def serve_if_host() -> None:
    """Under srun or mpirun every task runs the user's script. All but the first become hosts of its run, and
    never return."""
    if library().ql_job_is_host():
        check(library().ql_job_serve(None))
        raise SystemExit(0)
    atexit.unregister(_dismiss_hosts)
    atexit.register(_dismiss_hosts)


class Tasks:
    """The other tasks of srun or mpirun exit with the first search, so a later one must not wait for them."""

    _have_left = False

    @classmethod
    def leave_out(cls, settings: Settings) -> None:
        if cls._have_left and not settings.ssh:
            warnings.warn("the other tasks ended with the first search, so this one has only the first task's "
                          "cores; give each search an srun of its own", RuntimeWarning, stacklevel=3)
            settings.hosts = 1

    @classmethod
    def note(cls, settings: Settings, details: dict[str, Any]) -> None:
        """For a job that lists no hosts, so that any others were tasks. `details` is its result.json."""
        cls._have_left |= not (settings.ssh or settings.listen) and any(node["host"] for node in details["nodes"])


def _dismiss_hosts() -> None:
    library().ql_job_dismiss_hosts(None, None)


def settings_of(out: Path | None, resume: bool, accept_changes: bool, ssh: str | Iterable[str] | None,
                listen: str | None, key: Path | None, submit: str | None, submit_limit: int | None) -> Settings:
    def encoded(given: Path | None) -> bytes | None:
        return os.fsencode(given) if given else None

    if (resume and out is None) or (accept_changes and not resume):
        raise ValueError("resume needs out, and accept_changes needs resume")
    return Settings(folder=encoded(out), resume=resume, accept_changes=accept_changes, program=encoded(PROGRAM),
                    ssh=encoded(ssh if ssh is None or isinstance(ssh, str) else ",".join(ssh)),
                    listen=encoded(listen), key_file=encoded(key), submit=encoded(submit),
                    submit_limit=submit_limit or 0)


class Session:
    """After `run`, `folder` is None unless the search began, and `error` is None unless it failed. A run that
    has no folder leaves the texts of its result.json and model.json."""

    def __init__(self, job: Job, settings: Settings, progress: bool,
                 is_hopeless: Callable[[Standing], bool] = lambda now: False,
                 reword: Callable[[str], str] = lambda line: line.replace("--parallel ", "parallel=")) -> None:
        self.reword = reword
        self.folder: str | None = None
        self.error: Exception | None = None
        self.result_json = self.model_json = ""
        self.interrupted = self.gave_up = False
        self._job, self._settings, self._is_hopeless = job, settings, is_hopeless
        self._display, self._ended = Display(progress), threading.Event()
        self._lines: deque[str] = deque()
        self._standing: Standing | None = None

    def _hear_progress(self, pointer: Any, _: Any) -> None:
        now = pointer.contents
        if self._standing is None:
            notes = text(library().ql_job_description(self._job.handle)).splitlines()
            self._lines += [line for line in notes if line.startswith("note:")]
            self._lines += text(now.note).splitlines()
        self._standing = Standing(now.evaluations, now.failures, now.seconds, now.fraction, text(now.objective),
                                  now.best, now.violation, text(now.waiting))

    def _search(self) -> None:
        try:
            result = c_void_p()
            self._settings.progress = ProgressCallback(self._hear_progress)
            self._settings.say = SayCallback(lambda line, _: self._lines.append(text(line)))
            status = library().ql_job_run(self._job.handle, byref(self._settings), byref(result))
            if status and status != CANCELLED:
                error = error_of(status)
                self.error = type(error)(self.reword(str(error)))
            folder = library().ql_result_folder(result) if result else None
            self.folder = os.fsdecode(folder) if folder else None
            if result and self._settings.no_folder:
                self.result_json = text(library().ql_result_json(result))
                self.model_json = text(library().ql_result_model(result))
            library().ql_result_free(result)
        finally:
            self._ended.set()

    def _watch(self) -> None:
        while True:
            ended = self._ended.wait(0.1)
            while self._lines:
                self._display.say(self.reword(self._lines.popleft()))
            if ended:
                return
            if self._standing:
                self._display.show(self._standing)
                if not self.gave_up and self._is_hopeless(self._standing):
                    self.gave_up = True
                    library().ql_job_interrupt(self._job.handle)

    def run(self) -> None:
        """Whatever is raised meanwhile, as by a signal's handler, the run has ended before it is passed on."""
        threading.Thread(target=self._search, name="quadlink", daemon=True).start()
        raised: BaseException | None = None
        while True:
            try:
                if raised or self.interrupted:
                    library().ql_job_interrupt(self._job.handle)
                    self._ended.wait()
                else:
                    self._watch()
                break
            except KeyboardInterrupt:
                self.interrupted = True
            except BaseException as error:
                raised = error
        if raised:
            raise raised

    def finish(self, details: dict[str, Any]) -> None:
        """Leaves the final figures on the display. `details` is result.json."""
        if self._standing:
            best, front = details.get("best"), details.get("front") or {}
            value = next(iter(best["values"].values())) if best else front.get("hypervolume")
            self._display.show(self._standing._replace(
                evaluations=details["evaluations"], failures=details["failures"], seconds=details["seconds"],
                fraction=1.0 if details["status"] == "finished" else self._standing.fraction, waiting="",
                best=math.nan if value is None else value,
                violation=0 if (best or front).get("feasible", True) else self._standing.violation or math.inf),
                is_last=True)
