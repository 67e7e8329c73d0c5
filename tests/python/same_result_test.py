"""One seed gives one answer, however the search is run."""
import json
import os
import pickle
import re
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import quadlink

SPACE = {"span": quadlink.Real(0.5, 3), "ribs": quadlink.Integer(2, 12)}
SEARCH = {"evaluations": 24, "seed": 1}
# It has no guard for __main__. Trial 9 waits until it is killed, if there is a pipe to say so on.
SCRIPT = """
import os, sys, time, enum, dataclasses, quadlink
from wing import penalty

@dataclasses.dataclass
class Wing:
    best: float = 1.2
    tags = {"a", "b", "c", "d"}

def drag(p, trial):
    if trial.id == 9 and os.path.exists("news"):
        open("news", "w").close()
        time.sleep(999)
    return (p["span"] - Wing().best) ** 2 + penalty(p["ribs"])

space = {"span": quadlink.Real(0.5, 3), "ribs": quadlink.Integer(2, 12)}
result = quadlink.minimize(drag, space, evaluations=24, seed=1, workers=3, out="run", resume=True, %s)
print(result.status, result.evaluations)
"""


def drag(p):
    return (p["span"] - 1.2) ** 2 + p["ribs"]


def trials_of(search):
    return search.to_pandas()[["span", "ribs", "fitness"]].values.tolist()


@pytest.fixture(scope="module")
def expected():
    study = quadlink.Study(SPACE, **SEARCH)
    while trials := study.ask(3):
        study = pickle.loads(pickle.dumps(study))
        for trial in reversed(trials):
            study.tell(trial, drag(trial.params))
    return trials_of(study)


@pytest.fixture(autouse=True)
def module_of_the_user(in_empty_folder):
    Path("wing.py").write_text("def penalty(ribs):\n    return ribs\n")


def succeed(script):
    out, errors = script.communicate()
    assert script.returncode == 0, errors
    return out


def stop_at_trial_9(start, number):
    os.mkfifo("news")
    script = start(SCRIPT % "")
    Path("news").read_text()
    os.remove("news")
    script.send_signal(number)
    return script


@pytest.mark.parametrize("workers", [1, 8])
def test_with_any_workers(expected, workers):
    assert trials_of(quadlink.minimize(lambda p: (p["span"] - 1.2) ** 2 + p["ribs"], SPACE, workers=workers,
                                       **SEARCH)) == expected


def test_from_a_job_file(expected):
    Path("job.yaml").write_text(json.dumps({
        "parameters": {"span": {"real": [0.5, 3]}, "ribs": {"integer": [2, 12]}}, "stop": {"evaluations": 5},
        "fitness": {"worker": f"{sys.executable} -S drag.py"}}))
    Path("drag.py").write_text("import json, sys\nfor line in sys.stdin:\n    p = json.loads(line)['params']\n"
                               "    print('RESULT', (p['span'] - 1.2) ** 2 + p['ribs'])\n")
    subprocess.run([sys.executable, "-m", "quadlink", "run", "job.yaml", "--seed", "1", "--out", "run", "--set",
                    "stop.evaluations=24"], check=True)
    assert trials_of(quadlink.load("run")) == expected
    result = quadlink.run("job.yaml", seed=1, set={"stop.evaluations": 24})
    assert trials_of(result) == expected and result.folder == os.path.abspath("runs/job-1")


def test_on_hosts_that_lack_the_users_modules(expected, start, monkeypatch):
    # The stand-in for ssh takes the module away, after the function has been stored.
    monkeypatch.setenv("QUADLINK_SSH", """sh -c 'rm -rf wing.py __pycache__; exec sh -c "$2"' ssh""")
    subprocess.run([sys.executable, "-m", "quadlink", "keygen", "key"], check=True)
    succeed(start(SCRIPT % "ssh=['lab1', 'lab2'], listen='tcp://127.0.0.1:*', key='key'"))
    result = quadlink.load("run")
    assert trials_of(result) == expected and {node["host"] for node in result.details["nodes"]} == {0, 1, 2}


def test_as_tasks_of_a_launcher_and_then_without_them(expected):
    Path("script.py").write_text(SCRIPT % "" + "print(quadlink.minimize(len, space, evaluations=2).value)")
    launcher = {"PMIX_NAMESPACE": "wing", "OMPI_COMM_WORLD_SIZE": "2", "OMPI_COMM_WORLD_LOCAL_SIZE": "2"}
    first, second = [subprocess.Popen([sys.executable, "script.py"], text=True, stdout=subprocess.PIPE,
                                      env={**os.environ, **launcher, "OMPI_COMM_WORLD_RANK": rank}) for rank in "01"]
    assert (succeed(first).split()[:2], succeed(second)) == (["finished", "24"], "")
    result = quadlink.load("run")
    assert trials_of(result) == expected and {node["host"] for node in result.details["nodes"]} == {0, 1}


def test_after_a_kill_in_a_project_that_was_edited_and_moved(expected, start, tmp_path):
    os.mkdir("old")
    os.rename("wing.py", "old/wing.py")
    os.chdir("old")
    # The pipes end when the last of the run's processes has.
    stop_at_trial_9(start, signal.SIGKILL).communicate()
    subprocess.run("until [ -z \"$(ls $TMPDIR)\" ]; do sleep 0.02; done", shell=True, check=True, timeout=60)
    os.rename(tmp_path / "old", tmp_path / "new")
    assert succeed(start("# Lines above the function change nothing.\n" + SCRIPT % "")) == "finished 24\n"
    assert trials_of(quadlink.load("run")) == expected


def test_ctrl_c_keeps_the_best_and_the_command_line_goes_on(expected, start):
    assert re.fullmatch(r"interrupted \d+\n", succeed(stop_at_trial_9(start, signal.SIGINT)))
    assert quadlink.load("run").value < 12
    subprocess.run([sys.executable, "-m", "quadlink", "resume", "run"], check=True)
    assert trials_of(quadlink.load("run")) == expected


def test_a_changed_function_is_not_resumed_unawares(start):
    succeed(start(SCRIPT % ""))
    stored = Path("run/function/function.pickle").read_bytes()
    for script, cause in [((SCRIPT % "").replace("1.2", "1.3"), "changed since"),
                          ((SCRIPT % "").replace("resume=True", "resume=False"), "holds a run already"),
                          ((SCRIPT % "accept_changes=True, noisy=True").replace("1.2", "1.3"), "a different job")]:
        assert cause in start(script).communicate()[1]
        assert Path("run/function/function.pickle").read_bytes() == stored
    Path("wing.py").write_text("def penalty(ribs):\n    return ribs + 100\n")
    assert "changed since" in start(SCRIPT % "").communicate()[1]
    succeed(start(SCRIPT % "accept_changes=True"))
    assert quadlink.load("run").value > 100


def test_a_job_that_trains_a_network_is_scored_and_loaded_again(tmp_path):
    (tmp_path / "line.csv").write_text("x,y\n" + "".join(f"{x * 7 % 20}.5,{x * 7 % 20 * 3}\n" for x in range(20)))
    (tmp_path / "job.yaml").write_text("network: {data: line.csv, target: y, hidden: [], folds: 2}\n")
    details = quadlink.run(str(tmp_path / "job.yaml"), out=str(tmp_path / "run")).details
    assert details["test"]["model"] == "folds" and details["test"]["rmse"] < 1e-9
    assert details["train"]["rows"] == 20
    assert quadlink.load(str(tmp_path / "run")).details == details
