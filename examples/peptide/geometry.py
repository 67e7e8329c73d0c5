"""Vectors in space, for prepare.py and analyse.py. These two start sooner without NumPy."""
import math

Point = tuple[float, ...]


def direction(start: Point, end: Point) -> Point:
    return tuple((to - at) / math.dist(start, end) for at, to in zip(start, end))


def cross(one: Point, other: Point) -> Point:
    return tuple(one[i - 2] * other[i - 1] - one[i - 1] * other[i - 2] for i in range(3))


def dot(one: Point, other: Point) -> float:
    return sum(ours * theirs for ours, theirs in zip(one, other))
