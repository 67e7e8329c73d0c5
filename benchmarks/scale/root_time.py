"""Each tool keeps its slots filled with trials that sleep, on four other processes, over loopback.

Quadlink's root searches and journals too, and its time runs from its start to its exit. Dask's is that of the process
with the scheduler and the client, only while trials run, and its points are random.
"""
import logging
import random
import statistics
import sys
import time

from distributed import Client, LocalCluster, as_completed
from steady_run import read_arguments, run

# Waiting for a line that never comes is a sleep that starts no process.
WORKER = "exec bash -c 'while read -r _; do read -rt {} _; echo RESULT $RANDOM; done'"


def trial(x: list[float], seconds: float) -> float:
    time.sleep(seconds)
    return sum(each * each for each in x)


def dask_seconds(hosts: int, slots: int, trials: int, seconds: float) -> float:
    with LocalCluster(n_workers=hosts, threads_per_worker=slots, host="127.0.0.1", dashboard_address="127.0.0.1:0",
                      scheduler_kwargs={"dashboard": False}, silence_logs=logging.CRITICAL) as cluster, \
            Client(cluster) as client:
        def submit() -> object:
            return client.submit(trial, [random.uniform(-5, 5) for _ in range(10)], seconds, pure=False)

        began, ended = time.process_time(), 0
        running = as_completed([submit() for _ in range(hosts * slots)], with_results=True)
        for _, value in running:
            ended += value > 0
            if ended + hosts * slots <= trials:
                running.add(submit())
        if ended != trials:
            sys.exit("Dask did not finish every trial.")
        return time.process_time() - began


def main() -> None:
    arguments = read_arguments(512, 8)
    rounds, hosts, seconds, turns, dask_turns = (1, 1, 0.01, 4, 2) if arguments.quick else (3, 4, 0.25, 40, 4)
    slots = arguments.nodes // hosts
    nodes = hosts * slots
    topology = {"hosts": [{"nodes": 1}] + hosts * [{"nodes": slots}]}
    times = []
    for _ in range(rounds):
        ours = run(arguments.build, {"worker": WORKER.format(seconds)}, turns * nodes, topology)
        times.append((1000 * ours.root_seconds / (turns * nodes),
                      1000 * dask_seconds(hosts, slots, dask_turns * nodes, seconds) / (dask_turns * nodes)))
    our, dask = (statistics.median(each[i] for each in times) for i in range(2))
    ratios = sorted(theirs / max(mine, 1e-6) for mine, theirs in times)
    print(f"The root's processor time for each trial, with {nodes:,} under way; medians of {rounds}:")
    print(f"  Quadlink {our:.3f} ms (auto, by {ours.strategy})")
    print(f"  Dask     {dask:.3f} ms, which is {statistics.median(ratios):.0f} times as long "
          f"({ratios[0]:.0f} to {ratios[-1]:.0f})")
    if our >= 0.2 and not arguments.quick:
        sys.exit("The aim is under 0.2 ms.")


if __name__ == "__main__":  # Dask's workers import this file
    main()
