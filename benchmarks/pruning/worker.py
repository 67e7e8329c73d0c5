"""worker.py PROBLEM: the fitness. It asks after each epoch whether to go on."""
import json
import sys

from problems import PROBLEMS

for line in sys.stdin:
    request = json.loads(line)
    for epoch, loss in enumerate(PROBLEMS[sys.argv[1]].curve(request['params']['x'], request['seed']), 1):
        if input(f'PROGRESS {epoch} {loss} ?\n') == 'STOP':
            break
    print('RESULT', loss)
