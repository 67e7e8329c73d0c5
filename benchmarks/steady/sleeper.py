"""A worker that takes 10 to 190 ms over a sphere."""
import json
import random
import sys
import time

for line in sys.stdin:
    candidate = json.loads(line)
    time.sleep(random.Random(candidate["seed"]).uniform(0.01, 0.19))
    print("RESULT", sum(x * x for x in candidate["params"]["x"]))
