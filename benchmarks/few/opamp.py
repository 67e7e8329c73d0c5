"""The least power, in mW, of a two-stage op-amp in ngspice. It needs a gain of 80 dB, unity gain at 30 MHz, a
phase margin of 60 degrees and a slew rate of 20 V/us. The best design known takes 0.0524 mW."""
import re
import shutil
import string
import subprocess
from pathlib import Path
from typing import Optional

from mixed import E12
from problem import Parameters, Params, Problem, Unavailable, least

E24 = sorted(E12 + [1.1, 1.3, 1.6, 2, 2.4, 3, 3.6, 4.3, 5.1, 6.2, 7.5, 9.1])
LEAST = {"gain": 80, "ugf": 30e6, "pm": 60, "slew": 20}
RANGES = {"w1": [1, 200], "w3": [1, 200], "w5": [1, 100], "w6": [2, 500], "w7": [1, 200], "l": [0.35, 3],
          "ib": [2, 100]}


def stock(series: list[float], index: int) -> float:
    decade, place = divmod(index, len(series))
    return round(series[place] * 10.0 ** decade, 6)


def simulate(params: Params) -> Optional[list[float]]:
    netlist = string.Template(Path(__file__).with_name("opamp.cir.in").read_text()).substitute(
        params, cc=stock(E12, params["cc_i"]), rz=stock(E24, params["rz_i"]))
    output = subprocess.run(["ngspice", "-b"], input=netlist, capture_output=True, text=True).stdout
    measured = dict(re.findall(r"^(power|slew|gain|ugf|pm)\s*=\s*(\S+)", output, re.M))
    if len(measured) < 5:
        return None
    return [float(measured["power"])] + [1 - float(measured[name]) / limit for name, limit in LEAST.items()]


def problem() -> Problem:
    if not shutil.which("ngspice"):
        raise Unavailable("ngspice is not installed")
    parameters: Parameters = {name: {"real": bounds, "scale": "log"} for name, bounds in RANGES.items()}
    # Places in the E12 and E24 series, where 0 is 1 pF or 1 kOhm.
    parameters.update({"cc_i": {"integer": [-4, 12]}, "rz_i": {"integer": [-24, 32]}})
    return Problem("opamp", parameters, simulate, lambda trials, _: least(trials), objectives=["power"],
                   constraints=[f"c_{name}" for name in LEAST])
