"""The tables that learning.py compares on: the public ones, and generated ones of kinds that those lack."""
import csv
import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np


class Table(NamedTuple):
    name: str
    measure: str  # r2, accuracy, or balanced for the mean of the classes' recalls
    rows: list[list[str]]  # the target comes last, and a missing value is empty


# The file, its separator, its lines of header, the measure, the target, and the columns to leave out.
PUBLIC: list[tuple[str, str, int, str, int, list[int]]] = [
    ("iris.csv", ",", 0, "accuracy", 4, []),
    ("wdbc.data", ",", 0, "accuracy", 1, [0]),
    ("digits.csv", ",", 0, "accuracy", 64, []),
    ("penguins.csv", ",", 1, "accuracy", 0, []),
    ("penguins_raw.csv", ",", 1, "accuracy", 13, [1, 3, 5, 6, 8, 16]),
    ("concrete.csv", ",", 1, "r2", 8, []),
    ("winequality-red.csv", ";", 1, "r2", 11, []),
    ("abalone.csv", ",", 0, "r2", 8, []),
    ("auto-mpg.data", " ", 0, "r2", 0, [8]),
    ("motor.csv", ",", 1, "r2", 10, [7, 8, 9]),
]


def public_tables(folder: Path) -> Iterator[Table]:
    for name, separator, header_lines, measure, target, unused in PUBLIC:
        if not (folder / name).exists():
            print(f"{name} is skipped: it is not in {folder}")
            continue
        lines = [line for line in (folder / name).read_text().splitlines()[header_lines:] if line.strip()]
        records = map(shlex.split, lines) if separator == " " else csv.reader(lines, delimiter=separator)
        cells = [["" if cell in ("NA", "?") else cell for cell in record] for record in records]
        columns = [i for i in range(len(cells[0])) if i != target and i not in unused] + [target]
        yield Table(name, measure, [[row[i] for i in columns] for row in cells if row[target]])


def made(name: str, measure: str, *columns: Any) -> Table:
    texts = [[f"{cell:.5g}" if isinstance(cell, float) else f"k{cell}" for cell in column.tolist()]
             for column in columns]
    return Table(name, measure, [list(row) for row in zip(*texts, strict=True)])


def rare_table() -> Table:
    random = np.random.default_rng(1)
    x = random.normal(size=(8, 3000))
    risk = 1.5 * x[0] + x[1] + x[2] * x[3] + random.logistic(size=3000)
    return made("a class of 2%", "balanced", *x, risk > np.quantile(risk, 0.98))


def generated_tables() -> Iterator[Table]:
    random = np.random.default_rng(2)
    x = random.normal(size=(8, 768))
    x[4:6] = np.exp(0.7 * x[4:6])
    odds = 1.1 * x[0] + 0.7 * x[1] + 0.4 * x[2] + 0.3 * x[4] - 1.3
    yield made("noisy classes", "accuracy", *x, odds + random.logistic(size=768) > 0)
    x = random.normal(size=(40, 200))
    yield made("few rows, 40 inputs", "accuracy", *x, 0.5 * x[:12].sum(0) + random.logistic(size=200) > 0)
    x = random.normal(size=(20, 500))
    yield made("a noisy plane", "r2", *x, x[0] + x[1] + 1.5 * random.normal(size=500))
    x = random.uniform(size=(10, 1200))
    smooth = 10 * np.sin(np.pi * x[0] * x[1]) + 20 * (x[2] - 0.5) ** 2 + 10 * x[3] + 5 * x[4]
    yield made("Friedman's first", "r2", *x, smooth + random.normal(size=1200))
    x = random.uniform(-2, 2, size=(2, 800))
    yield made("clean waves", "r2", *x, np.sin(3 * x[0]) * np.cos(2 * x[1]))
    x = random.normal(size=(5, 2000))
    yield made("three shells", "accuracy", *x, np.digitize((x[:3] ** 2).sum(0), [1.5, 3.4]))
    arm, turn = random.integers(2, size=600), random.uniform(1, 6 * np.pi, size=600)
    x = turn * np.array([np.cos(turn + np.pi * arm), np.sin(turn + np.pi * arm)])
    yield made("two spirals", "accuracy", *(x + 0.2 * random.normal(size=x.shape)), arm)
    y = random.integers(8, size=2400)
    x = 0.6 * random.normal(size=(30, 8, 3))[:, y, random.integers(3, size=2400)]
    yield made("overlapping clusters", "accuracy", *(x + random.normal(size=x.shape)), y)
    labels = random.integers(250, size=(3, 3000))
    effects = labels[0] % 7 + labels[1] % 5 + labels[2] % 3
    yield made("750 labels", "r2", *labels, effects + random.normal(size=3000))
    x = random.normal(size=(5, 8000))
    kinds = [(count * random.uniform(size=8000) ** 3).astype(int) for count in (9, 16, 7, 15, 6, 42)]
    odds = sum(0.7 * random.normal(size=42)[column] for column in kinds) + x[0] - x[1] ** 2 + abs(x[2])
    yield made("like a census", "accuracy", *x, *kinds, odds + random.logistic(size=8000) > 1)
