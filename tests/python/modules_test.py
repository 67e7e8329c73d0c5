"""A function gives in a worker what it gives in the caller, whatever modules of the user's own it has."""
from pathlib import Path

import pytest

MODEL = """
import functools, os, threading
RATE, TABLE, SETTINGS, MISSING, LOCK, PID = 1, None, {"gain": 1}, object(), threading.Lock(), os.getpid()
HERE = os.path.dirname(__file__)

class Mesh:
    cells = 1

def load(table):
    global TABLE
    TABLE = table

def solver():
    return 1

FORMULAS = {"rate": lambda: RATE}

@functools.cache
def cached():
    return RATE

def solve(settings=SETTINGS, extra=MISSING):
    assert extra is MISSING and settings is SETTINGS and PID == os.getpid() and os.path.exists(HERE + "/script.py")
    return RATE * sum(TABLE or [1]) * settings["gain"] * Mesh.cells * solver()
"""
HEAD = """
import quadlink

def search(function, **options):
    return quadlink.minimize(function, {"x": (1, 2)}, **{"evaluations": 2, "workers": 1, "seed": 1, **options})
"""


@pytest.fixture
def run(start):
    Path("model.py").write_text(MODEL)

    def run_script(text, *arguments, fails=False):
        script = start(HEAD + text, *arguments)
        out, errors = script.communicate()
        assert bool(script.returncode) == fails, errors
        return errors if fails else out.strip()
    return run_script


def test_what_the_script_has_set_reaches_the_workers_and_counts_on_resume(run):
    script = """
import functools, model
model.RATE = 2
model.load([1, 2])
model.SETTINGS["gain"] = 5
model.Mesh.cells = 7
inner = model.solver
model.solver = functools.wraps(inner)(lambda: 11 * inner())
print(model.solve(), int(search(lambda p: model.solve(), out="run", resume=True).value))
"""
    assert run(script) == run(script) == "2310 2310"
    assert "changed since" in run(script.replace("[1, 2]", "[1, 3]"), fails=True)


def test_an_object_that_is_shared_with_a_module_stays_shared(run):
    assert run("""
import model
from model import SETTINGS, solve
model.RATE = 5

def score(p):
    SETTINGS["gain"], model.RATE = p["x"], 1
    return solve() * model.FORMULAS["rate"]()

table = search(score).to_pandas()
print(list(table.x) == list(table.fitness))
""") == "True"


def test_what_cannot_be_sent_is_named(run):
    assert "model.TABLE was set after its import" in run("""
import model, warnings
warnings.simplefilter("error")
model.load(model.LOCK)
search(lambda p: model.solve())
""", fails=True)


@pytest.mark.parametrize("top, body", [("", "from model import cached"), ("from model import cached", "pass")])
def test_a_module_counts_however_it_is_reached(run, top, body):
    script = f"{top}\ndef score(p):\n    {body}\n    return cached()\nsearch(score, out='run', resume=True)"
    run(script)
    assert Path("run/function/modules/model.py").read_text() == MODEL
    Path("model.py").write_text(MODEL.replace("return RATE\n", "return -RATE\n"))
    assert "changed since" in run(script, fails=True)


@pytest.mark.parametrize("required", [False, True])
def test_a_module_may_read_the_programs_arguments(run, required):
    Path("options.py").write_text("import argparse\nparser = argparse.ArgumentParser()\n"
                                  f"parser.add_argument('--size', type=int, default=1, required={required})\n"
                                  "SIZE = parser.parse_args().size\n")
    script = "import options\nprint(search(lambda p: options.SIZE, out='run', resume=True).value)"
    assert float(run(script, "--size", 5)) == 5
    assert "changed since" in run(script, "--size", 6, fails=True)


def test_an_edit_reaches_no_run_unawares(run):
    out = run("""
import importlib, model, os, pathlib

def score(p, trial):
    if trial.id == 1:
        source = pathlib.Path("model.py")
        source.write_text(source.read_text().replace("return 1", "return -100"))
        os._exit(1)
    return model.solve()

print(search(score, evaluations=4).value)
try:
    search(lambda p: model.solve())
except ValueError as error:
    print(error)
importlib.reload(model)
print(search(lambda p: model.solve()).value)
""").splitlines()
    assert (float(out[0]), float(out[2])) == (1, -100) and "model.solver has been edited since" in out[1]


def test_a_module_that_searches_as_it_is_imported_starts_no_workers_in_workers(run):
    # The count ends the chain of processes that a fault here would start.
    Path("tune.py").write_text(HEAD + """
import os
os.environ["DEPTH"] = os.environ.get("DEPTH", "") + "x"
assert len(os.environ["DEPTH"]) < 3

def score(p):
    return len(os.environ["DEPTH"])

print(search(score).value)
""")
    assert float(run("import tune")) == 1
    assert "a worker has to import tune, which starts a search" in run("import tune\nsearch(tune.score)", fails=True)


def test_a_script_may_cache_its_functions(run):
    script = """
import functools

@functools.cache
def count(n):
    return 1 if n < 2 else count(n - 1) + count(n - 2)

print(search(lambda p: count(80) // count(78), out="run", resume=True).value)
"""
    assert float(run(script)) == float(run(script)) == 2
    assert "changed since" in run(script.replace("n < 2", "n < 3"), fails=True)


def test_a_function_may_pickle_what_its_script_defines(run):
    assert float(run("""
import multiprocessing, pickle

class Net:
    size = 3

def square(net):
    return net.size ** 2

def score(p):
    with multiprocessing.get_context("fork").Pool(1) as pool:
        return pool.apply(square, [pickle.loads(pickle.dumps(Net()))])

print(search(score).value)
""")) == 9
