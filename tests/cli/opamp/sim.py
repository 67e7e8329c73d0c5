"""Fills the netlist, runs ngspice, and prints the RESULT line."""
import json
import re
import string
import subprocess

LEAST = {"gain": 80, "ugf": 30e6, "pm": 60, "slew": 20}

with open("opamp.cir.in") as template:
    deck = string.Template(template.read()).substitute(json.loads(input())["params"])
output = subprocess.run(["ngspice", "-b"], input=deck, capture_output=True, text=True).stdout
measured = dict(re.findall(r"^(power|slew|gain|ugf|pm)\s*=\s*(\S+)", output, re.M))
if len(measured) < 5:
    print("FAIL ngspice measured only", ", ".join(measured))
else:
    shortfalls = (f"c_{name}={1 - float(measured[name]) / least}" for name, least in LEAST.items())
    print(f"RESULT power={measured['power']}", *shortfalls)
