"""Drives Quadlink as a user would: by ask and tell, or by `quadlink run` for a fitness with residuals."""
import ctypes as c
import heapq
import json
import random
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from attempt import Attempt
from problem import Params
from rows import Case, Row


class Refused(Exception):
    """Quadlink gave an error, which is the text."""


class Candidate(c.Structure):
    _fields_ = [("id", c.c_uint64), ("seed", c.c_uint32), ("feasible", c.c_bool), ("x", c.c_void_p),
                ("values", c.c_void_p), ("reserved", c.c_uint64 * 2)]


class Quadlink:
    def __init__(self, build: Path, method: str) -> None:
        self.program, self.method = build / "quadlink", method
        self.library = c.CDLL(str(build / "lib/libquadlink-ga.so"))
        for name in ("ql_error_text", "ql_ga_get", "ql_ga_stopped"):
            getattr(self.library, name).restype = c.c_char_p

    def run(self, attempt: Attempt, row: Row, case: Case) -> None:
        job = self.job(attempt, row)
        if attempt.problem.residuals:
            self.run_program(attempt, job, case)
            return
        job["fitness"]["expensive"] = row.expensive
        parsed, search = c.c_void_p(), c.c_void_p()
        try:
            self.call("ql_job_parse", b"job", json.dumps(job).encode(), c.byref(parsed))
            self.call("ql_ga_new", parsed, c.byref(search))
            self.ask_and_tell(attempt, search, row.spread)
        finally:
            self.library.ql_ga_free(search)
            self.library.ql_job_free(parsed)

    def job(self, attempt: Attempt, row: Row) -> dict[str, Any]:
        problem = attempt.problem
        search: dict[str, Any] = {"method": self.method, "seed": attempt.seed}
        if attempt.parallel and self.method == "auto":
            search["parallel"] = attempt.parallel
        if row.steady:
            search["model"] = "steady-state"
        fitness: dict[str, Any] = {"residuals": True} if problem.residuals else {
            "objectives": dict.fromkeys(problem.objectives, "minimize"), "noisy": problem.noisy}
        if problem.constraints:
            fitness["constraints"] = problem.constraints
        return {"parameters": problem.parameters, "fitness": fitness, "search": search,
                "stop": {"evaluations": attempt.budget}}

    def call(self, name: str, *arguments: Any) -> None:
        if getattr(self.library, name)(*arguments):
            raise Refused(self.library.ql_error_text().decode())

    def listed(self, name: str, search: c.c_void_p, *arguments: Any) -> list[tuple[int, Params]]:
        """The id and parameters of each candidate that the named call gives."""
        candidates, count, text = c.POINTER(Candidate)(), c.c_size_t(), c.c_char_p()
        self.call(name, search, *arguments, c.byref(candidates), c.byref(count))
        found = []
        for number in [candidates[index].id for index in range(count.value)]:
            self.call("ql_ga_params", search, c.c_uint64(number), c.byref(text))
            found.append((number, json.loads(text.value or b"")))
        return found

    def ask_and_tell(self, attempt: Attempt, search: c.c_void_p, spread: float) -> None:
        """Keeps the slots filled on a simulated clock, where a trial's time is log-normal with that sigma."""
        slots = attempt.parallel or int(self.library.ql_ga_get(search, b"search.parallel") or 1)
        times = random.Random(attempt.seed)
        running: list[tuple[float, int, Any]] = []
        now = worked = 0.0
        while not self.library.ql_ga_stopped(search):
            for number, params in self.listed("ql_ga_ask_for", search, c.c_size_t(slots - len(running))):
                values = attempt.evaluate(params).values
                heapq.heappush(running, (now + times.lognormvariate(0, spread), number, values))
                # Counted up to the last start, since no method can fill the slots once the budget is spent.
                attempt.busy = worked / (slots * now) if now else 1.0
            if not running:
                if self.library.ql_ga_stopped(search):
                    break
                raise Refused("the search gives no candidate, and has not stopped")
            worked += len(running) * (running[0][0] - now)
            now, number, values = heapq.heappop(running)
            told = values and (c.c_double * len(values))(*values)
            self.call("ql_ga_tell", search, c.c_uint64(number), told)
        attempt.answer([params for _, params in self.listed("ql_ga_best", search)])

    def run_program(self, attempt: Attempt, job: dict[str, Any], case: Case) -> None:
        """The worker logs each point. The problem has no noise, so scoring those again repeats the trials."""
        with tempfile.TemporaryDirectory() as name:
            folder, start = Path(name), attempt.problem.start
            job["fitness"]["worker"] = shlex.join([sys.executable, str(Path(__file__).with_name("worker.py")),
                                                   case.suite, str(case.place), str(folder / "points")])
            if start:
                table = [",".join(start), ",".join(map(repr, start.values())), ""]
                (folder / "start.csv").write_text("\n".join(table))
                job["search"]["start"] = "start.csv"
            (folder / "job.yaml").write_text(json.dumps(job))
            ended = subprocess.run([self.program, "run", folder / "job.yaml", "--topology", "tree:1",
                                    "--out", folder / "run", "--quiet"], capture_output=True, text=True)
            if ended.returncode:
                raise Refused(ended.stderr.strip())
            for line in (folder / "points").read_text().splitlines()[:attempt.budget]:
                attempt.evaluate(json.loads(line))
