"""worker.py SUITE INDEX LOG: a worker that prints a problem's residuals, and logs each point."""
import json
import sys

from problems import SUITES

problem = SUITES[sys.argv[1]][int(sys.argv[2])]()
with open(sys.argv[3], "a") as log:
    for line in sys.stdin:
        params = json.loads(line)["params"]
        print(json.dumps(params), file=log, flush=True)
        residuals = problem.evaluate(params).residuals
        print(*(["RESIDUALS", *residuals] if residuals else ["FAIL the model overflows"]), flush=True)
