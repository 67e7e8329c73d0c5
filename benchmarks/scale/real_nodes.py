#!/usr/bin/env python3
"""real_nodes.py BUILD_FOLDER [--quick] [--nodes N]: how busy thousands of nodes are, with a command that sleeps.

Each node has a thread, a warden and a `sleep`. So 4,096 need over 12,288 process ids, and 4 GiB of memory.
"""
import sys

from steady_run import read_arguments, report_busy, run

arguments = read_arguments(4096, 32)
nodes, rounds = arguments.nodes, 6
hosts, seconds = (2, 0.1) if arguments.quick else (max(nodes // 256, 1), 10)
print(f"{nodes:,} real nodes on {hosts} hosts, with a command that sleeps for {seconds} s:", flush=True)
done = run(arguments.build, {"command": f"echo RESULT $QL_SEED; exec sleep {seconds}"}, rounds * nodes, f"tree:{nodes}",
           "--hosts", str(hosts))
if report_busy(done, nodes, rounds, seconds) < 0.9 and not arguments.quick:
    sys.exit("The aim is 90% in the steady state.")
