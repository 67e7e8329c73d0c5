"""A worker over a sphere whose times are log-normal, with sigma 0.5 and the given median in seconds."""
import json
import random
import sys
import time

for line in sys.stdin:
    candidate = json.loads(line)
    time.sleep(float(sys.argv[1]) * random.Random(candidate["seed"]).lognormvariate(0, 0.5))
    print("RESULT", sum(x * x for x in candidate["params"]["x"]), flush=True)
