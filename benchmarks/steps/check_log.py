"""check_log.py LOG RESULT CORES: fails if a host was ever over its cores, or a GPU had two users."""

import collections
import json
import pathlib
import sys


def main() -> None:
    log, result, cores = pathlib.Path(sys.argv[1]), pathlib.Path(sys.argv[2]), int(sys.argv[3])
    hosts = {node["id"]: node["host"] for node in json.loads(result.read_text())["nodes"]}
    changes = []
    for line in log.read_text().splitlines():
        start, end, node, count, *gpus = line.replace(",", " ").split()
        for text, sign in (start, 1), (end, -1):
            changes.append((float(text), sign, hosts[int(node)], int(count), gpus))
    busy: collections.Counter[int] = collections.Counter()
    users: collections.Counter[tuple[int, str]] = collections.Counter()
    peak = 0
    for time, sign, host, width, gpus in sorted(changes):
        busy[host] += sign * width
        peak = max(peak, busy[host])
        if busy[host] > cores:
            sys.exit(f"host {host} used {busy[host]} cores at {time}")
        for gpu in gpus:
            users[host, gpu] += sign
            if users[host, gpu] > 1:
                sys.exit(f"GPU {gpu} of host {host} had two users at {time}")
    if not changes:
        sys.exit(f"{log} is empty")
    print(f"{len(changes) // 2} steps, at most {peak} cores of a host, {len(users)} GPUs, none shared")


main()
