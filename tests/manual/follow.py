"""follow.py [--all] ROOT PROGRAM PAGE...: does what the pages say, each in a folder of its own.

- A block whose first line is a comment with only a file's name is written to that file.
- In a `console` block, each line after `$ ` is run, and must succeed. The lines below it must appear in its
  output, in their order. `...` stands for anything, and so does a time or a rate unless the run is simulated.
  `^C` interrupts the command, once the lines above it have appeared.
- With --all, each line of an `sh` block is run too, except the scripts, which install packages and build.

`--ssh` reaches this machine, over loopback.
"""
import argparse
import os
import pathlib
import re
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator

from pages import Block, blocks

INTERRUPT = "^C"
TIMING = r"(?:[\d.]+ (?:us|ms|s)|\d+[mh] \d+[sm]|[\d.]+[kMG]? a second)\b"
SETTING = {"QUADLINK_SSH": "sh -c 'exec sh -c \"$2\"' ssh", "NO_COLOR": "1"}
ON_LOOPBACK = " --listen 'tcp://127.0.0.1:*' --key loopback.key"


def matches(shown: str, line: str, simulated: bool) -> bool:
    if not simulated:
        shown, line = re.sub(TIMING, "TIME", shown), re.sub(TIMING, "TIME", line)
    return re.fullmatch(".*".join(map(re.escape, shown.rstrip().split("..."))), line.rstrip()) is not None


def run(place: str, command: str, shown: list[str]) -> None:
    print("$", command, flush=True)
    awaited = [line for line in shown if line]
    expected_status = 128 + signal.SIGINT if INTERRUPT in shown else 0
    # The shell gives way to the command, so that the signal and the status are the command's own.
    with subprocess.Popen("exec " + command + (ON_LOOPBACK if " --ssh " in command else ""), shell=True,
                          stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
                          encoding="utf-8") as process:
        for line in process.stdout or ():
            print(line, end="")
            if awaited and matches(awaited[0], line, "--machine" in command):
                del awaited[0]
            if awaited and awaited[0] == INTERRUPT:
                process.send_signal(signal.SIGINT)
                del awaited[0]
    sys.stdout.flush()
    if process.returncode != expected_status:
        sys.exit(f"{place}: the status is {process.returncode}, not {expected_status}: {command}")
    if awaited:
        sys.exit(f"{place}: the output lacks this line: {awaited[0]}")


def commands(block: Block, root: pathlib.Path, everything: bool) -> Iterator[tuple[str, list[str]]]:
    text = block.text.replace("\\\n", "")
    if block.language == "console":
        for exchange in re.split(r"^\$ ", text, flags=re.MULTILINE)[1:]:
            command, *shown = exchange.splitlines()
            yield command, shown
    elif block.language == "sh" and everything:
        for command in filter(None, text.splitlines()):
            if not command.startswith("scripts/"):
                yield command, []
            elif not os.access(root / command.split()[0], os.X_OK):
                sys.exit(f"{block.place}: there is no such script: {command}")


def follow(page: pathlib.Path, root: pathlib.Path, everything: bool) -> None:
    count = 0
    for block in blocks(page):
        if named := re.match(r"# (\w+\.\w+)\n", block.text):
            pathlib.Path(named[1]).write_text(block.text, encoding="utf-8")
            continue
        for command, shown in commands(block, root, everything):
            run(block.place, command, shown)
            count += 1
    if count == 0:
        sys.exit(f"{page} shows no command")


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("--all", action="store_true")
    for name, count in ("root", None), ("program", None), ("pages", "+"):
        parser.add_argument(name, nargs=count, type=lambda path: pathlib.Path(path).resolve())
    arguments = parser.parse_args()

    path = [str(arguments.program.parent), os.environ["PATH"]]
    os.environ.update(SETTING, PATH=os.pathsep.join(path))
    for page in arguments.pages:
        with tempfile.TemporaryDirectory() as folder:
            os.chdir(folder)
            os.symlink(arguments.program.parent, "build")
            os.symlink(arguments.root / "examples", "examples")
            subprocess.run(["quadlink", "keygen", "loopback.key"], check=True, stdout=subprocess.DEVNULL)
            follow(page, arguments.root, arguments.all)


if __name__ == "__main__":
    main()
