"""Tries each limit under a cap on memory and time.

At a limit the program must work. Just past it, and absurdly far past it, it must refuse at once, with a
message that names the limit. What has no limit but the memory must either work or be refused in that way.
"""

import argparse
import os
import resource
import select
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from cases import CASES, GIB, Case

# The caps on time are of the processor's, so a busy machine does not trip them.
REFUSAL_CPU_S = 10
WORK_CPU_S = 300
PATIENCE_S = 900
REFUSED = 2


class Attempt(NamedTuple):
    case: Case
    size: int
    works: bool


class Outcome(NamedTuple):
    status: int
    errors: str
    cpu_s: float
    memory_mib: float


def attempts_of(case: Case, quick: bool) -> Iterator[Attempt]:
    if case.works is not None and not (quick and case.slow):
        yield Attempt(case, case.works, True)
    if not (quick and case.slow_to_refuse):
        yield from (Attempt(case, size, False) for size in case.refused)


def run_capped(words: list[str], memory_bytes: int, cpu_s: int) -> Outcome:
    def cap() -> None:
        resource.setrlimit(resource.RLIMIT_AS, (memory_bytes, memory_bytes))
        resource.setrlimit(resource.RLIMIT_CPU, (cpu_s, cpu_s + 1))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))

    with tempfile.TemporaryFile() as errors:
        process = subprocess.Popen(words, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, stderr=errors,
                                   preexec_fn=cap)
        with open(os.pidfd_open(process.pid)) as ending:
            if not select.select([ending], [], [], PATIENCE_S)[0]:
                os.kill(process.pid, signal.SIGKILL)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        errors.seek(0)
        return Outcome(process.returncode, errors.read().decode(errors="replace"),
                       usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def make(attempt: Attempt) -> bool:
    case = attempt.case
    with tempfile.TemporaryDirectory(prefix="quadlink-limit-") as folder:
        os.chdir(folder)
        outcome = run_capped(case.prepare(attempt.size), int(case.cap_gib * GIB),
                             WORK_CPU_S if attempt.works else REFUSAL_CPU_S)
        os.chdir("/")
    right = outcome.status == 0 if attempt.works else (
        outcome.status == (case.status or REFUSED) and case.message in outcome.errors)
    verdict = "WRONG" if not right else "works" if attempt.works else "refused"
    print(f"{verdict:8}{outcome.cpu_s:6.1f} s{outcome.memory_mib:6.0f} MiB  {case.name}: {attempt.size:,}")
    if not right:
        wanted = "success" if attempt.works else f'a refusal with "{case.message}"'
        print(f"    Expected {wanted}, but got status {outcome.status}: {outcome.errors[-600:].strip()}")
    sys.stdout.flush()
    return right


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the build folder")
    parser.add_argument("--quick", action="store_true", help="leave out what takes long or needs much memory")
    parser.add_argument("words", nargs="*", help="try only the cases whose names hold one of these")
    arguments = parser.parse_intermixed_args()
    build = arguments.build.resolve()
    os.environ["PATH"] = f"{build}:{build / 'tests/limits'}:{os.environ['PATH']}"
    # Each thread's arena reserves address space, which would make the cap depend on the number of cores.
    os.environ["MALLOC_ARENA_MAX"] = "1"
    verdicts = [make(attempt) for case in CASES if any(word in case.name for word in arguments.words or [""])
                for attempt in attempts_of(case, arguments.quick)]
    print(f"{sum(verdicts)} of {len(verdicts)} attempts went as they should.")
    sys.exit(0 if verdicts and all(verdicts) else 1)


if __name__ == "__main__":
    main()
