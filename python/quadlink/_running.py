"""Running a search: of a Python function, or of a job file."""
import contextlib
import os
import re
import tempfile
import warnings
from typing import Any, Callable, Iterable, Mapping

from ._job import Duration, Job, Objectives, Path, describe_search, objectives_of
from ._known import write_known
from ._library import Error
from ._progress import Standing
from ._result import Result
from ._session import Session, Tasks, serve_if_host, settings_of
from ._space import Space, read_space
from ._storing import stored
from ._wording import in_pythons_words
from ._worker import Layout


class EvaluationError(Error):
    """No evaluation succeeded. The text has the first one's cause, and what it printed, such as a traceback."""

    __module__ = "quadlink"


def _log_of(folder: str, name: str) -> str:
    try:
        with open(os.path.join(folder, "failures", name), encoding="utf-8", errors="replace") as file:
            return file.read()
    except OSError:
        return ""


def _describe_first_failure(folder: str, details: dict[str, Any]) -> str:
    failure = details["first_failure"]
    log = _log_of(folder, f"{failure['id']}.log")
    params = re.search(r'^{"id": .*?"params": (.*)}$', log, re.MULTILINE)
    printed = re.search(r"^stderr[^\n]*:\n(.*)", log, re.MULTILINE | re.DOTALL)
    return (f"The first had {params[1] if params else 'id ' + str(failure['id']):.500}: {failure['cause']}"
            + (f"\n\n{printed[1][-8000:].rstrip()}" if printed else ""))


def _only_raises(folder: str, now: Standing) -> bool:
    """The C library waits long for a program that declines its candidates, but an exception is mostly a bug."""
    if now.failures < now.evaluations or now.failures < (20 if now.seconds > 5 else 100):
        return False
    names = os.listdir(failures) if os.path.isdir(failures := os.path.join(folder, "failures")) else []
    return bool(names) and all(re.search(r"^FAIL \w+:", _log_of(folder, name), re.MULTILINE) for name in names[:3])


def _conclude(session: Session, job: Job, layout: Layout) -> Result:
    session.run()
    if session.folder is None:
        raise session.error or KeyboardInterrupt()
    result = Result(session.folder, job, layout)
    details = result.details
    session.finish(details)
    found = details.get("best") or (details.get("front") or {}).get("size")
    if session.interrupted and not found:
        raise KeyboardInterrupt
    if "first_failure" in details and result.failures == result.evaluations and (
            session.error or session.gave_up):
        raise EvaluationError(f"every evaluation failed ({result.failures} in all). "
                              + session.reword(_describe_first_failure(session.folder, details)))
    if session.error:
        raise session.error
    if result.failures and "first_failure" in details:
        warnings.warn(f"{result.failures} of {result.evaluations} evaluations failed. "
                      + session.reword(_describe_first_failure(session.folder, details)), RuntimeWarning, stacklevel=3)
    if found and not (details.get("best") or details["front"]).get("feasible", True):
        warnings.warn("no candidate met the constraints, so the result is the one that came nearest",
                      RuntimeWarning, stacklevel=3)
    return result


def minimize(function: Callable[..., Any], space: Space, *, evaluations: int | None = None,
             time: Duration = None, target: float | None = None, workers: int | None = None,
             seed: int | None = None, out: Path | None = None, resume: bool = False,
             accept_changes: bool = False, objectives: Objectives = None,
             constraints: str | Iterable[str] | None = None, residuals: bool = False, noisy: bool = False,
             prune: bool = False, start: Any = None, known: Any = None,
             method: str | None = None, parallel: int | str | None = None,
             search: Mapping[str, Any] | None = None, timeout: Duration = None,
             retries: int | None = None, cores: int | None = None, gpus: int | None = None,
             ssh: str | Iterable[str] | None = None, listen: str | None = None, key: Path | None = None,
             submit: str | None = None, submit_limit: int | None = None,
             progress: bool = True, _direction: str = "minimize") -> Result:
    """Finds the parameters for which the function gives the least, by calling it in worker processes.

    Args:
        function: Takes a dict of the parameters, or an array if the space is a list. If it has a second
            argument called `trial`, that is like a Trial. It returns a number, or a dict of objectives,
            results that constraints name, and notes.
        space: A dict of parameters, such as Real and Integer, or a list of bounds.
        evaluations: The most calls. With no rule for stopping it is 1,000.
        time: The longest search, in seconds or as in "8h".
        target: Stop once the best is at least this good.
        workers: The processes on all hosts together. The default is one for each core.
        seed: With one, the result is the same for any workers and hosts.
        out: A folder in which to keep the run.
        resume: Continue the run in `out`, if there is one.
        accept_changes: Resume although the function has changed.
        objectives: The name of what to optimise, several names, or a dict of "minimize" or "maximize" by name.
        constraints: Such as ["gain >= 80", "width * pitch <= 150"], over parameters and results.
        residuals: The function returns the residuals of a fit, alone or under the key "residuals".
        noisy: Two calls with the same parameters may differ.
        prune: End poor trials early; see Trial.should_stop.
        start: Guesses to try first, each a Candidate or in the form that the function takes.
        known: Trusted results: a list of Results, Studies, run folders, tables, or pairs of parameters and a value.
        method: Such as "random" or "cmaes". The default is "auto".
        parallel: The trials under way at once, which is part of what the seed repeats. The default is 4 with
            a seed, and otherwise `workers`.
        search: Further keys of a job's `search`.
        timeout: A call that takes longer is ended, and has failed.
        retries: Further tries of a call that failed.
        cores: The cores that one call uses.
        gpus: The GPUs that one call has to itself, of those in CUDA_VISIBLE_DEVICES.
        ssh: Further machines, which have this Python at the same path.
        listen: An address at which `quadlink join` may add machines.
        key: The file of the key that they need.
        submit: Such as "sbatch --time=60": keep Slurm jobs queued whose machines join the run. It needs `out`.
        submit_limit: The most such jobs that are queued or running. The default is 4.
        progress: Show progress and messages on stderr.

    Returns:
        The result. After Ctrl-C it is the best so far, with the status "interrupted".

    Raises:
        ValueError, TypeError: The arguments are wrong.
        EvaluationError: No call succeeded. If only some fail, a warning has the first one's traceback.
        Error: The run could not start or go on.
    """
    from ._shipping import Shipment, refuse_search_on_import  # which imports cloudpickle
    refuse_search_on_import()
    serve_if_host()
    parameters, layout = read_space(space)
    goals = objectives_of(objectives, _direction)
    job = Job()
    describe_search(job, parameters, layout, objectives=goals, constraints=constraints, residuals=residuals,
                    noisy=noisy, seed=seed, method=method, parallel=parallel, start=start, search=search,
                    evaluations=evaluations, time=time, target=target)
    for name, value in {"prune": prune or None, "retries": retries, "cores": cores, "gpus": gpus}.items():
        job.set("fitness." + name, value)
    job.set_duration("fitness.timeout", timeout)
    set_workers(job, workers)
    if out is None and (ssh or listen):
        job.set("topology.linger", "10m")  # enough for a cut; after a crash nobody can resume the run
    if submit and out is None:
        raise ValueError("submit needs out, a folder that the jobs' machines share")
    settings = settings_of(out, resume, accept_changes, ssh, listen, key, submit, submit_limit)
    Tasks.leave_out(settings)
    shipment = Shipment(function, layout, list(goals), bool(residuals))
    with contextlib.ExitStack() as stack:
        folder = os.path.abspath(out if out is not None else os.path.join(
            stack.enter_context(tempfile.TemporaryDirectory(prefix="quadlink-run-")), "run"))
        settings.folder = os.fsencode(folder)
        settings.accept_changes = stack.enter_context(stored(shipment, job, folder, resume, accept_changes))
        job.set("search.known", write_known(known, parameters, layout, list(goals), bool(residuals), folder))
        session = Session(job, settings, progress, lambda now: _only_raises(folder, now), in_pythons_words)
        result = _conclude(session, job, layout)
    Tasks.note(settings, result.details)
    result.folder = None if out is None else result.folder
    return result


def maximize(function: Callable[..., Any], space: Space, **options: Any) -> Result:
    """Finds the parameters for which the function gives the most. It takes the arguments of `minimize`."""
    return minimize(function, space, _direction="maximize", **options)


def set_workers(job: Job, workers: int | None) -> None:
    if workers is not None and (isinstance(workers, bool) or not hasattr(workers, "__index__") or workers < 1):
        raise ValueError(f"workers must be a whole number from 1, or None for one on each core, not {workers!r}")
    job.set("topology", None if workers is None else f"tree:{workers}", "workers")


def run(job: Path, *, set: Mapping[str, Any] | None = None, workers: int | None = None, seed: int | None = None,
        out: Path | None = None, resume: bool = False, accept_changes: bool = False,
        ssh: str | Iterable[str] | None = None, listen: str | None = None, key: Path | None = None,
        submit: str | None = None, submit_limit: int | None = None, progress: bool = True) -> Result:
    """Runs a job file, as `quadlink run` does. Without `out`, its folder is a new one under runs/.

    `set` overrides keys, as in {"stop.evaluations": 200}. The other arguments are those of `minimize`.
    """
    serve_if_host()
    loaded = Job("ql_job_load", job)
    set_workers(loaded, workers)
    loaded.set("search.seed", seed)
    for name, value in (set or {}).items():
        loaded.override(name, value)
    settings = settings_of(out, resume, accept_changes, ssh, listen, key, submit, submit_limit)
    session = Session(loaded, settings, progress)
    return _conclude(session, loaded, Layout(array=None, choices={}))
