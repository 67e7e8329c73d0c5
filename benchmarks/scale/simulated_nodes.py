#!/usr/bin/env python3
"""simulated_nodes.py BUILD_FOLDER [--quick] [--nodes N]: how busy the largest simulated cluster is."""
import sys

from steady_run import read_arguments, report_busy, run

arguments = read_arguments(65536, 256)
nodes, rounds, seconds = arguments.nodes, 6, 60
print(f"{nodes:,} simulated nodes of gigabit, at {seconds} s a trial:", flush=True)
done = run(arguments.build, {"builtin": "rastrigin", "cost": f"{seconds}s", "expensive": True}, rounds * nodes,
           f"tree:{nodes}", "--machine", "gigabit")
busy = report_busy(done, nodes, rounds, seconds)
print(f"  simulating that took {done.root_seconds:.1f} s of processor time, and {done.root_mib:,.0f} MiB")
if busy < 0.95 and not arguments.quick:
    sys.exit("The aim is 95% in the steady state.")
