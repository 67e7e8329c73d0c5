"""ctypes_host.py LIBRARY JOB [OPTION]...: runs a job through ctypes, and prints the outcome as JSON."""
import argparse
import ctypes as c
import json
import os
import resource
import signal
import sys
import threading


class Settings(c.Structure):
    _fields_ = [("folder", c.c_char_p), ("no_folder", c.c_bool), ("threads", c.c_int),
                ("progress", c.c_void_p), ("context", c.c_void_p), ("resume", c.c_bool),
                ("accept_changes", c.c_bool), ("checkpoint_ns", c.c_int64), ("hosts", c.c_int),
                ("ssh", c.c_char_p), ("listen", c.c_char_p), ("key_file", c.c_char_p),
                ("machine", c.c_char_p), ("program", c.c_char_p), ("say", c.c_void_p),
                ("reserved", c.c_uint64 * 8)]


def signal_state():
    """Each signal's handler as the C library has it, and the signals that this thread blocks."""
    handlers = []
    for number in sorted(signal.valid_signals()):
        action = (c.c_size_t * 32)()
        c.CDLL(None).sigaction(int(number), None, action)
        handlers.append(action[0])
    return handlers, signal.pthread_sigmask(signal.SIG_BLOCK, [])


parser = argparse.ArgumentParser()
parser.add_argument("library")
parser.add_argument("job")
parser.add_argument("--global-symbols", action="store_true")
parser.add_argument("--hosts", type=int, default=0)
parser.add_argument("--program", type=os.fsencode)
parser.add_argument("--resume", action="store_true")
parser.add_argument("--thread", action="store_true", help="run on another thread, so that Ctrl-C interrupts")
parser.add_argument("--close-stdin", action="store_true")
parser.add_argument("--library-path", help="LD_LIBRARY_PATH for what the library starts")
parser.add_argument("--file-size-limit", type=int)
options = parser.parse_args()
with open("mains", "a") as mains:
    print(sys.argv, file=mains)

signal.signal(signal.SIGINT, signal.default_int_handler)
before = signal_state()
quadlink = c.CDLL(options.library, c.RTLD_GLOBAL if options.global_symbols else c.RTLD_LOCAL)
quadlink.ql_error_text.restype = quadlink.ql_result_json.restype = c.c_char_p
if options.library_path:
    os.environ["LD_LIBRARY_PATH"] = options.library_path
if options.file_size_limit:
    resource.setrlimit(resource.RLIMIT_FSIZE, (options.file_size_limit, options.file_size_limit))
if options.close_stdin:
    os.close(0)

job, result, ended, outcome = c.c_void_p(), c.c_void_p(), threading.Event(), {"ctrl_c": False}
assert quadlink.ql_job_parse(b"job", options.job.encode(), c.byref(job)) == 0
settings = Settings(folder=b"out", resume=options.resume, hosts=options.hosts, program=options.program)


def run():
    try:
        if quadlink.ql_job_run(job, c.byref(settings), c.byref(result)) != 0:
            outcome["error"] = quadlink.ql_error_text().decode()
    finally:
        ended.set()


try:
    if options.thread:
        threading.Thread(target=run).start()
        ended.wait()
    else:
        run()
except KeyboardInterrupt:
    outcome["ctrl_c"] = True
    quadlink.ql_job_interrupt(job)
    ended.wait()

outcome["result"] = json.loads(quadlink.ql_result_json(result)) if result else None
assert signal_state() == before
try:
    sys.exit(f"a child is left: {os.waitpid(-1, os.WNOHANG)}")
except ChildProcessError:
    print(json.dumps(outcome))
