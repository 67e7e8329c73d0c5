"""Runs one job on loopback while hosts join, are killed, freeze and leave.

The root and one other host, the veteran, last throughout. Their memory, descriptors and threads must stay
flat, and the result must be that of a run without faults. The seed repeats the faults, but not their timing.
"""

import argparse
import collections
import json
import os
import random
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Callable, NamedTuple

JOB = """\
parameters:
  x: {real: [0, 1], count: 256}
fitness:
  library: fitness.so
  files: [fitness.so]
search: {seed: 1, population: 64, shipping: on-demand}
stop: {generations: 1e9}
topology: {shape: "tree:1", timeout: 10s}
"""
ROUNDS = 10
FIRST_ROUND_S = 60  # however short the soak, since the allocator takes about a hundred joins to settle
MOST_VISITORS = 7  # more than the root has links, so that some hang from the veteran and from each other
MEAN_GAP_S = 0.2
PATIENCE_S = 60
FAULTS = {"killed": 70, "killed while joining": 15, "left": 14.5, "frozen": 0.5}  # and their weights
# The allocator keeps some of what the busiest moment needed.
SLACK_KIB = 1024
# A node holds one descriptor more while it waits for its fitness, and the veteran has two nodes.
SLACK_DESCRIPTORS = 2
# result.json has a row for every node that ever took part, so the root remembers each.
ROOT_KIB_PER_NODE = 0.5


class Usage(NamedTuple):
    memory_kib: int  # resident, apart from the pages of files
    descriptors: int
    threads: int


def usage_of(process: "subprocess.Popen[bytes]") -> Usage:
    folder = Path(f"/proc/{process.pid}")
    status = dict(re.findall(r"^(\w+):\s+(\d+)", (folder / "status").read_text(), re.MULTILINE))
    memory_kib = sum(int(status[key]) for key in ("RssAnon", "RssShmem", "VmSwap"))
    return Usage(memory_kib, len(os.listdir(folder / "fd")), int(status["Threads"]))


class Cluster:
    def __init__(self, program: str, seed: int) -> None:
        self.program = program
        self.random = random.Random(seed)
        self.faults: collections.Counter[str] = collections.Counter()
        self.lasting: dict[str, subprocess.Popen[bytes]] = {}
        self.visitors: list[subprocess.Popen[bytes]] = []
        self.departed: list[subprocess.Popen[bytes]] = []
        self.address = ""

    def start(self, log: str, *arguments: str) -> "subprocess.Popen[bytes]":
        with open(log, "ab") as output:
            return subprocess.Popen([self.program, *arguments, "--key", "key", "--threads", "1"],
                                    stdin=subprocess.DEVNULL, stdout=output, stderr=output,
                                    env={**os.environ, "SOAK_SLEEPS": "1"})

    def open(self) -> None:
        subprocess.run([self.program, "keygen", "key"], check=True, capture_output=True)
        self.lasting["root"] = self.start("root.log", "run", "job.yaml", "--out", "soaked",
                                          "--listen", "tcp://127.0.0.1:*")
        address = r"tcp://127\.0\.0\.1:\d+"
        self.wait_until(lambda: bool(self.news(address)), "the root to listen")
        self.address = self.news(address)[0]
        self.lasting["veteran"] = self.start("veteran.log", "join", self.address, "--nodes", "2")
        self.wait_until(lambda: len(self.joins()) == 1, "the veteran to join")

    def close(self) -> None:
        for process in [*self.visitors, *self.departed, *self.lasting.values()]:
            process.kill()
            process.wait()

    @staticmethod
    def news(pattern: str) -> list[str]:
        return re.findall(pattern, Path("root.log").read_text())

    def joins(self) -> list[int]:
        """The nodes that each host brought."""
        return [int(nodes) for nodes in self.news(r"joined with (\d+) node")]

    def check_alive(self) -> None:
        for name, process in self.lasting.items():
            if process.poll() is not None:
                last_words = Path(f"{name}.log").read_text()[-2000:]
                sys.exit(f"The {name} ended with status {process.returncode}:\n{last_words}")

    def wait_until(self, condition: Callable[[], bool], what: str) -> None:
        deadline = time.monotonic() + PATIENCE_S
        while not condition():
            self.check_alive()
            if time.monotonic() > deadline:
                sys.exit(f"Waited {PATIENCE_S} s in vain for {what}")
            time.sleep(0.05)

    def add_visitor(self) -> None:
        nodes = str(self.random.randint(1, 3))
        self.visitors.append(self.start("visitors.log", "join", self.address, "--nodes", nodes))

    def inflict(self, fault: str) -> None:
        if fault == "killed while joining":
            self.add_visitor()
            time.sleep(self.random.uniform(0, 0.03))
            victim = self.visitors.pop()
        else:
            victim = self.visitors.pop(self.random.randrange(len(self.visitors)))
        if victim.poll() is not None:
            sys.exit(f"A host ended by itself, with status {victim.returncode}; see visitors.log")
        victim.send_signal({"left": signal.SIGTERM, "frozen": signal.SIGSTOP}.get(fault, signal.SIGKILL))
        self.faults[fault] += 1
        self.departed = [process for process in self.departed if process.poll() is None] + [victim]

    def churn(self, until: float) -> None:
        while time.monotonic() < until:
            self.check_alive()
            if self.random.randrange(MOST_VISITORS) >= len(self.visitors):
                self.add_visitor()
            else:
                self.inflict(self.random.choices(list(FAULTS), list(FAULTS.values()))[0])
            time.sleep(self.random.expovariate(1 / MEAN_GAP_S))

    def measure_alone(self) -> dict[str, Usage]:
        """Kills every visitor at once, so that each measurement finds the same cluster."""
        while self.visitors:
            self.inflict("killed")
        for process in self.departed:
            process.kill()
            process.wait()
        self.wait_until(lambda: len(self.joins()) == len(self.news(r"lost host \d|\) left\n")) + 1,
                        "the root to notice every loss")
        # A checkpoint or a closing connection holds a little for a moment. A leak shows in every sample.
        samples: dict[str, list[Usage]] = {name: [] for name in self.lasting}
        for _ in range(20):
            time.sleep(0.1)
            self.check_alive()
            for name, process in self.lasting.items():
                samples[name].append(usage_of(process))
        return {name: Usage._make(min(column) for column in zip(*found)) for name, found in samples.items()}

    def interrupt(self) -> None:
        self.lasting["root"].send_signal(signal.SIGINT)
        statuses = [process.wait(PATIENCE_S) for process in self.lasting.values()]
        if statuses != [128 + signal.SIGINT, 0]:
            sys.exit(f"After an interruption, the root and the veteran ended with {statuses}")


def soak(cluster: Cluster, minutes: float) -> list[str]:
    """Gives what did not stay flat. The first round warms the hosts up, and is the standard for the last."""
    start = time.monotonic()
    rounds = []
    print("                            root                     veteran")
    print("seconds  joins  generation" + "     KiB  descriptors  threads" * 2)
    for length_s in [FIRST_ROUND_S] + [60 * minutes / ROUNDS] * (ROUNDS - 1):
        cluster.churn(time.monotonic() + length_s)
        usage, joins, generation = cluster.measure_alone(), cluster.joins(), len(history_of("soaked")) - 2
        rounds.append((usage, sum(joins), generation))
        print(f"{time.monotonic() - start:7.0f}{len(joins):7}{generation:12}"
              + "".join("{:8}{:13}{:9}".format(*each) for each in usage.values()), flush=True)
    print("Hosts:", ", ".join(f"{count} {fault}" for fault, count in cluster.faults.most_common()))

    (first, first_nodes, first_generation), (last, last_nodes, last_generation) = rounds[0], rounds[-1]
    faults = []
    if last_nodes == first_nodes or last_generation == first_generation:
        faults.append("After the first round no host joined, or the search stood still")
    for name in first:
        records_kib = int(ROOT_KIB_PER_NODE * (last_nodes - first_nodes)) if name == "root" else 0
        allowed = Usage(SLACK_KIB + records_kib, SLACK_DESCRIPTORS, 0)
        for field, before, after, growth in zip(Usage._fields, first[name], last[name], allowed):
            if after > before + growth:
                faults.append(f"The {name}'s {field} grew from {before} to {after}; {growth} more is allowed")
    return faults


def history_of(folder: str) -> list[str]:
    """Without the seconds."""
    return [row.rpartition(",")[0] for row in Path(folder, "history.csv").read_text().splitlines()]


def result_of(folder: str) -> dict[str, object]:
    result = json.loads(Path(folder, "result.json").read_text())
    return {key: result[key] for key in ("best", "generations", "evaluations", "failures")}


def compare_with_calm_run(program: str) -> list[str]:
    """The interruption fell inside a generation, so the soaked run first finishes that one."""
    stop = f"stop.generations={len(history_of('soaked'))}"
    for command in ["resume", "soaked"], ["run", "job.yaml", "--out", "calm"]:
        subprocess.run([program, *command, "--set", stop, "--quiet"], check=True, stdout=subprocess.DEVNULL)
    result = result_of("soaked")
    if result != result_of("calm") or history_of("soaked") != history_of("calm"):
        return ["The results in soaked/ and calm/ differ"]
    print(f"The result and the history of {result['evaluations']} evaluations are those of a calm run.")
    return []


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=lambda path: str(Path(path).resolve()))
    parser.add_argument("minutes", type=float, nargs="?", default=10)
    parser.add_argument("seed", type=int, nargs="?", default=random.randrange(10**6))
    arguments = parser.parse_args()
    source = Path(__file__).resolve().with_name("fitness.c")
    folder = tempfile.mkdtemp(prefix="quadlink-soak-")
    print(f"Seed {arguments.seed}. A failure leaves its logs in {folder}.", flush=True)
    os.chdir(folder)
    subprocess.run(["cc", "-O2", "-shared", "-fPIC", source, "-o", "fitness.so"], check=True)
    Path("job.yaml").write_text(JOB)

    signal.signal(signal.SIGTERM, lambda *_: sys.exit("Terminated"))
    cluster = Cluster(arguments.program, arguments.seed)
    try:
        cluster.open()
        faults = soak(cluster, arguments.minutes)
        cluster.interrupt()
    finally:
        cluster.close()
    faults += compare_with_calm_run(arguments.program)
    if faults:
        sys.exit("\n".join(faults))
    shutil.rmtree(folder)
    print("Memory, descriptors and threads stayed flat.")


if __name__ == "__main__":
    main()
