"""One search in the steady state, whose trials all take the same time, and what can be read from its folder."""
import argparse
import csv
import json
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple


class Run(NamedTuple):
    strategy: str  # of method auto
    seconds: float  # of the search
    ends: list[tuple[int, float]]  # a count of ended trials, and when it was reached
    root_seconds: float  # the processor time of the root, from its start to its exit, without its children
    root_mib: float


def read_arguments(nodes: int, quick_nodes: int) -> argparse.Namespace:
    parser = argparse.ArgumentParser()
    parser.add_argument("build", type=lambda text: Path(text).resolve())
    parser.add_argument("--quick", action="store_true")
    parser.add_argument("--nodes", type=int)
    arguments = parser.parse_args()
    arguments.nodes = arguments.nodes or (quick_nodes if arguments.quick else nodes)
    return arguments


def run(build: Path, fitness: dict[str, object], trials: int, topology: object, *flags: str) -> Run:
    # Method auto chooses this strategy by itself for over 20,000 trials. Naming it keeps a smaller size comparable.
    search = {"model": "steady-state", "seed": 1} | ({} if trials > 20000 else {"strategy": "populations"})
    job = {"parameters": {"x": {"real": [-5, 5], "count": 10}}, "fitness": fitness, "search": search,
           "stop": {"evaluations": trials}, "topology": topology}
    with tempfile.TemporaryDirectory() as name:
        work = Path(name)
        for folder in "job", "private":
            (work / folder).mkdir()
        (work / "job/job.yaml").write_text(json.dumps(job))
        command = [str(build / "quadlink"), "run", "job/job.yaml", "--out", "run", "--quiet", *flags]
        with subprocess.Popen(command, cwd=work, env=os.environ | {"TMPDIR": str(work / "private"), "LC_ALL": "C"},
                              stdout=subprocess.DEVNULL) as root:
            # The times of a process that has ended can be read until it is reaped.
            os.waitid(os.P_PID, root.pid, os.WEXITED | os.WNOWAIT)
            ticks = Path(f"/proc/{root.pid}/stat").read_text().rpartition(")")[2].split()[11:13]
            _, status, usage = os.wait4(root.pid, 0)
            root.returncode = os.waitstatus_to_exitcode(status)
        if root.returncode != 0:
            sys.exit(f"The run ended with status {root.returncode}.")
        result = json.loads((work / "run/result.json").read_text())
        if (result["evaluations"], result["failures"], result["hosts_lost"]) != (trials, 0, 0):
            sys.exit("The run lost hosts, or did not finish every trial.")
        with open(work / "run/history.csv") as history:
            ends = [(int(row["evaluations"]), float(row["seconds"])) for row in csv.DictReader(history)]
        strategy = re.findall(r'strategy"?: "?(\w+)', (work / "run/job.yaml").read_text())[0]
    return Run(strategy, result["seconds"], ends, sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK"),
               usage.ru_maxrss / 1024)


def report_busy(done: Run, nodes: int, rounds: int, trial_seconds: float) -> float:
    """Prints the busy shares, and gives that of the steady state. Only a trial's own time counts as busy.

    The trials end in waves, one for each round. The steady state is taken from the middle of the second wave to the
    middle of the last but one, so that it holds whole rounds, and neither the start nor the end of the run.
    """
    first, last = (next(end for end in done.ends if end[0] >= nodes * wave) for wave in (1.5, rounds - 1.5))
    steady = (last[0] - first[0]) * trial_seconds / (nodes * (last[1] - first[1]))
    whole = rounds * trial_seconds / done.seconds
    nearly_all = next(seconds for count, seconds in done.ends + [(nodes * rounds, done.seconds)]
                      if count >= 0.999 * nodes * rounds)
    print(f"  {100 * steady:.1f}% busy in the steady state (auto, by {done.strategy})")
    print(f"  {100 * whole:.1f}% over the whole search of {rounds} trials a node, which took {done.seconds:.1f} s; "
          f"99.9% of them had ended after {nearly_all:.1f} s")
    return steady
