"""The command `quadlink`, which is the program that the package carries."""
import os
import signal
import sys

from ._library import PROGRAM


def main() -> None:
    # Python ignores these two, and the program and its children would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execv(PROGRAM, ["quadlink", *sys.argv[1:]])


if __name__ == "__main__":
    main()
