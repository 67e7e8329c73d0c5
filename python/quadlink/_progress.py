"""Shows a run's progress on stderr: as a bar in a terminal or a notebook, and otherwise as a line now and then."""
import math
import shutil
import sys
from typing import NamedTuple


class Standing(NamedTuple):
    evaluations: int
    failures: int
    seconds: float
    fraction: float
    objective: str
    best: float
    violation: float
    waiting: str


def _duration(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes // 60}h {minutes % 60}m" if minutes >= 60 else f"{minutes}m {rest}s" if minutes else f"{rest}s"


def _describe(now: Standing, is_last: bool) -> str:
    best = ("infeasible" if now.violation == math.inf else f"infeasible by {now.violation:.4g}" if now.violation > 0
            else "none yet" if math.isnan(now.best) else f"{now.best:.6g}")
    parts = [f"{now.evaluations} evaluations", f"{'hypervolume' if now.objective == 'hypervolume' else 'best'} {best}"]
    if now.failures:
        parts.append(f"{now.failures} failed")
    parts.append(_duration(now.seconds) if is_last or now.fraction <= 0
                 else f"{_duration(now.seconds * (1 - now.fraction) / now.fraction)} left")
    return ", ".join(parts + ([f"waiting for {now.waiting}"] if now.waiting else []))


class Display:
    def __init__(self, shows: bool) -> None:
        self._shows = shows and sys.stderr is not None
        self._in_notebook = type(sys.stderr).__module__.startswith("ipykernel")
        self._redraws = self._shows and (self._in_notebook or sys.stderr.isatty())
        self._drawn, self._next_line = "", 2.0

    def _draw(self, line: str) -> None:
        # Notebooks know no escape sequences, so spaces wipe out the rest of the old line.
        if line != self._drawn:
            print("\r" + line.ljust(len(self._drawn)) + ("" if line else "\r"), end="", file=sys.stderr, flush=True)
        self._drawn = line

    def show(self, now: Standing, is_last: bool = False) -> None:
        width = 20
        done = int(now.fraction * width)
        if self._redraws:
            bar = f"{'█' * done}{'░' * (width - done)} {now.fraction:4.0%}  " if now.fraction > 0 else ""
            room = None if self._in_notebook else shutil.get_terminal_size()[0] - 1
            self._draw((bar + _describe(now, is_last))[:room])
            if is_last:
                print(file=sys.stderr)
                self._drawn = ""
        elif self._shows and (is_last or now.seconds >= self._next_line):
            # The gaps grow with the run, so that a week's log stays short.
            self._next_line = now.seconds + min(max(now.seconds / 2, 2), 600)
            self.say(_describe(now, is_last))

    def say(self, line: str) -> None:
        if self._shows:
            self._draw("")
            print("".join(letter if letter.isprintable() else " " for letter in line), file=sys.stderr, flush=True)
