"""A worker that answers each tour with its length. Its argument is a table of towns, with columns x and y."""
import csv
import json
import math
import sys

with open(sys.argv[1], newline="", encoding="utf-8") as table:
    towns = [(float(row["x"]), float(row["y"])) for row in csv.DictReader(table)]

for line in sys.stdin:
    tour = json.loads(line)["params"]["tour"]
    legs = zip(tour, tour[1:] + tour[:1])
    print("RESULT", sum(round(math.dist(towns[a], towns[b])) for a, b in legs))
