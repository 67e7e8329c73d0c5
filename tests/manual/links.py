"""links.py ROOT: checks that the manual's links and anchors lead somewhere, that the README lists every page,
and that the pages which the sources name exist. It prints each fault, and then exits with 1."""
import pathlib
import re
import sys
from collections.abc import Iterator

from pages import pages, prose

SOURCES = ("base", "runtime", "topology", "ga", "learn", "job", "cli", "examples")


def anchors(page: pathlib.Path) -> set[str]:
    """As GitHub makes them from headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page: pathlib.Path) -> Iterator[tuple[str, pathlib.Path, str]]:
    for link in re.findall(r"\]\(([^)\s]+)\)", re.sub(r"`[^`]*`", "", prose(page))):
        path, _, anchor = link.partition("#")
        if "://" not in path:
            yield link, (page.parent / path).resolve() if path else page, anchor


def faults(root: pathlib.Path) -> Iterator[str]:
    for page in pages(root):
        for link, target, anchor in links(page):
            if not target.exists():
                yield f"{page}: {link} leads to no file"
            elif anchor and anchor not in anchors(target):
                yield f"{page}: {link} leads to no heading"

    readme, *others = pages(root)
    for page in set(others) - {target for _, target, _ in links(readme)}:
        yield f"{readme} does not list {page.name}"

    for folder in SOURCES:
        for source in (root / folder).rglob("*.[ch]"):
            for name in re.findall(r"docs/[\w-]+\.md", source.read_text(encoding="utf-8")):
                if not (root / name).exists():
                    yield f"{source}: there is no {name}"


if __name__ == "__main__":
    sys.exit("\n".join(faults(pathlib.Path(sys.argv[1]).resolve())) or 0)
