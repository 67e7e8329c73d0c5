"""Reads the manual's Markdown: as much of it as the pages use."""
import pathlib
import re
from typing import NamedTuple

FENCE = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


class Block(NamedTuple):
    place: str
    language: str
    text: str


def pages(root: pathlib.Path) -> list[pathlib.Path]:
    return [root / "README.md", *sorted(root.glob("docs/*.md"))]


def blocks(page: pathlib.Path) -> list[Block]:
    text = page.read_text(encoding="utf-8")
    return [Block("%s:%d" % (page, text.count("\n", 0, found.start()) + 1), found[1], found[2])
            for found in FENCE.finditer(text)]


def prose(page: pathlib.Path) -> str:
    return FENCE.sub("", page.read_text(encoding="utf-8"))
