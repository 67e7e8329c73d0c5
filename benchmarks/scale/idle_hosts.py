#!/usr/bin/env python3
"""idle_hosts.py BUILD_FOLDER [--quick] [--hosts N]: the processor time of a run whose hosts have nothing to do.

One trial runs at a time, and it sleeps. Every thread of the root and of all its descendants is counted.
"""
import argparse
import json
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

parser = argparse.ArgumentParser()
parser.add_argument("build", type=lambda text: Path(text).resolve())
parser.add_argument("--quick", action="store_true")
parser.add_argument("--hosts", type=int)
arguments = parser.parse_args()
hosts = arguments.hosts or (8 if arguments.quick else 500)
seconds = 0.5 if arguments.quick else 30  # the default timeout, and so whole rounds of pings


def family_of(root: int) -> list[int]:
    children: dict[int, list[int]] = {}
    for facts in Path("/proc").glob("[0-9]*/stat"):
        try:
            children.setdefault(int(facts.read_text().rpartition(")")[2].split()[1]), []).append(int(facts.parent.name))
        except OSError:
            continue
    family = [root]
    for process in family:
        family += children.get(process, [])
    return family


def totals(processes: list[int]) -> tuple[float, int]:
    """The seconds for which their threads have run, and how often each has been given a core."""
    rows = []
    for facts in (path for process in processes for path in Path(f"/proc/{process}/task").glob("*/schedstat")):
        rows.append(facts.read_text().split())
    return sum(int(row[0]) for row in rows) / 1e9, sum(int(row[2]) for row in rows)


with tempfile.TemporaryDirectory() as name:
    work = Path(name)
    (work / "job").mkdir()
    (work / "job/job.yaml").write_text(json.dumps({
        "parameters": {"x": {"real": [-5, 5]}}, "fitness": {"command": f"touch {work}/began; exec sleep 3600"},
        "search": {"parallel": 1}, "stop": {"evaluations": 10}}))
    with subprocess.Popen([arguments.build / "quadlink", "run", "job/job.yaml", "--out", "run", "--quiet", "--threads",
                           "1", "--hosts", str(hosts)], cwd=work, stdout=subprocess.DEVNULL,
                          stderr=subprocess.PIPE, text=True) as root:
        try:
            while not (work / "began").exists():
                if root.poll() is not None:
                    sys.exit(f"The run ended early: {root.communicate()[1]}")
                time.sleep(0.1)
            time.sleep(0 if arguments.quick else 15)  # in which threads that are no longer needed end
            groups = [root.pid], family_of(root.pid)[1:]
            before = [totals(group) for group in groups]
            time.sleep(seconds)
            after = [totals(group) for group in groups]
        finally:
            interrupted = time.monotonic()
            root.send_signal(signal.SIGINT)
            root.communicate()
    ending = time.monotonic() - interrupted
    lost = json.loads((work / "run/result.json").read_text())["hosts_lost"]

of_root, of_others = ((late[0] - early[0]) / seconds for early, late in zip(before, after))
wakings = (after[1][1] - before[1][1]) / seconds / (hosts - 1)
print(f"{hosts:,} idle hosts use {of_root + of_others:.3f} of a core, of which the root uses {of_root:.3f}.")
print(f"  The threads of each other host wake {wakings:.1f} times a second in all.")
print(f"  Ctrl-C ended them all in {ending:.2f} s.")
if lost:
    sys.exit(f"{lost} hosts were lost.")
if of_root + of_others >= 0.1 and not arguments.quick:
    sys.exit("The aim is under a tenth of a core.")
