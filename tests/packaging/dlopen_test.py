"""dlopen_test.py BUILD MODULE: programs as fitness, where Python has loaded Quadlink with ctypes."""
import ctypes
import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

BUILD, MODULE = Path(sys.argv[1]), sys.argv[2]
SHARED, PROGRAM = BUILD / "lib/libquadlink-ga.so", BUILD / "quadlink"
HOST = Path(__file__).resolve().with_name("ctypes_host.py")
PR_SET_CHILD_SUBREAPER = 36

COMMAND = "echo RESULT $QL_PARAM_n"
WORKER = "while read -r line; do n=${line##*: }; echo RESULT ${n%%\\}*}; done"
# It is built without -lm, as a hurried user would build it.
LIBRARY = """#include <math.h>
int quadlink_fitness(const double *x, unsigned long count, double *values) {
    values[0] = round(exp(log(x[0] + 1)) - 1);
    return 0;
}"""
# The first evaluations answer. The next leaves a daemon behind, says that it has begun, and waits.
HANGING = f"[ $QL_ID -lt 4 ] || [ -e mended ] || {{ setsid sleep 600 & echo >begun; sleep 600; }}; {COMMAND}"


def job(topology="tree:1", **fitness):
    return json.dumps({"parameters": {"n": {"integer": [0, 999]}}, "fitness": fitness,
                       "search": {"seed": 1, "population": 6}, "stop": {"evaluations": 12},
                       "topology": topology})


def start(library, text, *options):
    return subprocess.Popen([sys.executable, "-B", HOST, library, text, *options], stdout=subprocess.PIPE,
                            start_new_session=True)


def children():
    return "".join(path.read_text() for path in Path("/proc/self/task").glob("*/children")).split()


class UnderDlopen(unittest.TestCase):
    def setUp(self):
        self.folder = tempfile.mkdtemp()
        os.chdir(self.folder)
        os.mkdir("tmp")
        os.environ["TMPDIR"] = os.path.abspath("tmp")
        os.mkfifo("begun")
        subprocess.run(["cc", "-shared", "-fPIC", "-xc", "-", "-o", "fit.so"], input=LIBRARY.encode(),
                       check=True)
        self.finished = 0

    def tearDown(self):
        left, private, mains = children(), os.listdir("tmp"), Path("mains").read_text().splitlines()
        del os.environ["TMPDIR"]
        os.chdir("/")
        shutil.rmtree(self.folder)
        self.assertEqual((left, private), ([], []))
        self.assertEqual(len(mains), self.finished, "the host's main ran again")

    def finish(self, host, status=0):
        output = host.communicate(timeout=60)[0]
        self.finished += 1
        self.assertEqual(host.returncode, status)
        return json.loads(output or "null")

    def run_anew(self, *arguments):
        shutil.rmtree("out", ignore_errors=True)
        return self.finish(start(*arguments))

    def assert_like_the_program(self, outcome, text):
        self.assertNotIn("error", outcome)
        Path("job.yaml").write_text(text)
        shutil.rmtree("expected", ignore_errors=True)
        subprocess.run([PROGRAM, "run", "job.yaml", "--out", "expected"], capture_output=True, check=True)
        expected, result = json.loads(Path("expected/result.json").read_text()), outcome["result"]
        self.assertEqual((result["best"], result["evaluations"], result["failures"]),
                         (expected["best"], 12, 0))

    def assert_every_kind_works(self, library, *options):
        for text in job(command=COMMAND), job(worker=WORKER), job(library="fit.so"):
            self.assert_like_the_program(self.run_anew(library, text, *options), text)

    def test_the_shared_library_of_the_build_tree(self):
        self.assert_every_kind_works(SHARED)
        self.assert_every_kind_works(SHARED, "--global-symbols", "--close-stdin")

    def test_the_static_library_inside_a_module(self):
        self.assert_every_kind_works(MODULE)

    def test_an_installation_that_moved_to_an_awkward_path(self):
        subprocess.run(["cmake", "--install", BUILD, "--prefix", os.path.abspath("usr")], capture_output=True,
                       check=True)
        moved = Path("usr").rename("my tools: new").resolve()
        self.assert_every_kind_works(next(moved.rglob("libquadlink-ga.so")))

    def test_a_library_that_is_replaced_during_the_run(self):
        shutil.copy(MODULE, "module.so")
        # Killing the warden makes the run start another, after the file has gone.
        script = "m=$TMPDIR/../module.so; if [ -s $m ]; then rm $m; : >$m; kill -9 $PPID; exit; fi; "
        script += COMMAND
        text = job(command=script, retries=1)
        self.assert_like_the_program(self.run_anew("./module.so", text), text)
        self.assertEqual(os.path.getsize("module.so"), 0)
        while children():
            os.wait()

    def test_programs_inherit_nothing_from_the_mechanism(self):
        script = "ls /proc/self/fd >fds; env >env; grep '^Sig[BI]' /proc/self/status >signals; echo RESULT 1"
        self.run_anew(SHARED, job(command=script))
        self.assertEqual(Path("fds").read_text().split(), ["0", "1", "2", "3"])  # 3 is the listing's own
        masks = [int(line.split()[1], 16) for line in Path("signals").read_text().splitlines()]
        self.assertEqual([mask & 0x7FFFFFFF for mask in masks], [0, 0])  # the C library owns the next two
        shell = {"PWD", "OLDPWD", "SHLVL", "_"}
        names = {line.split("=")[0] for line in Path("env").read_text().splitlines() if "=" in line}
        added = {name for name in names - set(os.environ) - shell if name.isidentifier()}
        self.assertLessEqual(added, {"QL_ID", "QL_SEED", "QL_RETRY", "QL_NODE", "QL_SCRATCH", "QL_CORES",
                                     "QL_PARAM_n", "OMP_NUM_THREADS", "PYTHONUNBUFFERED"})

    def test_a_helper_that_cannot_start_is_an_error(self):
        Path("libm.so.6").write_text("not a library")
        for text in job(command=COMMAND), job(library="fit.so"):
            self.assertIn("ended at once with status 127",
                          self.run_anew(SHARED, text, "--library-path", os.getcwd())["error"])
        self.assertIn("cannot start a process for the fitness: File too large",
                      self.run_anew(SHARED, job(command=COMMAND), "--file-size-limit", "9000")["error"])

    def test_ctrl_c_interrupts_a_run_on_another_thread_and_it_resumes(self):
        host = start(SHARED, job(command=HANGING), "--thread")
        Path("begun").read_text()
        os.killpg(host.pid, signal.SIGINT)
        outcome = self.finish(host)
        self.assertTrue(outcome["ctrl_c"])
        self.assertEqual((outcome["result"]["status"], outcome["result"]["failures"]), ("interrupted", 0))
        Path("mended").touch()
        self.assert_like_the_program(self.finish(start(SHARED, job(command=HANGING), "--resume")),
                                     job(command=HANGING))

    def test_ctrl_c_does_no_harm_to_a_run_on_the_main_thread(self):
        os.mkfifo("go")
        pause = "[ $QL_ID != 4 ] || [ -e mended ] || { echo >begun; read word <go; }"
        text = job(command=f"{pause}; {COMMAND}")
        host = start(SHARED, text)
        Path("begun").read_text()
        os.killpg(host.pid, signal.SIGINT)
        Path("go").write_text("\n")
        outcome = self.finish(host)
        self.assertTrue(outcome["ctrl_c"])
        Path("mended").touch()
        self.assert_like_the_program(outcome, text)

    def test_killing_python_leaves_no_process(self):
        host = start(SHARED, job(command=HANGING))
        Path("begun").read_text()
        os.killpg(host.pid, signal.SIGKILL)
        self.finish(host, -signal.SIGKILL)
        self.assertEqual(os.wait()[1], 0)  # the warden, which has ended all the rest

    def test_more_hosts_need_a_program_to_run(self):
        text, listed = job("tree:2", command=COMMAND), {"shape": "tree:2", "hosts": [{}, {}]}
        for arguments in ((SHARED, text, "--hosts=2"), (SHARED, text, "--hosts=2", "--global-symbols"),
                          (MODULE, text, "--hosts=2"), (SHARED, job(listed, command=COMMAND))):
            self.assertIn("set `program`", self.run_anew(*arguments)["error"])
        outcome = self.run_anew(SHARED, text, "--hosts=2", "--program", PROGRAM)
        self.assertEqual({node["host"] for node in outcome["result"]["nodes"]}, {0, 1})
        self.assert_like_the_program(outcome, text)


# Whatever outlives a host becomes our child, and so can be seen.
assert ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) == 0
unittest.main(argv=sys.argv[:1])
