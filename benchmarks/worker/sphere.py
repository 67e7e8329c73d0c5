"""About the least that a Python worker can do, so that the cost of talking to it shows."""

import json
import sys

for line in sys.stdin:
    print(f"RESULT {sum(value * value for value in json.loads(line)['params']['x'])}", flush=True)
