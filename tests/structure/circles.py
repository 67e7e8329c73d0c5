"""circles.py NM OBJECT...: fails if any object files refer to each other in a circle.

The linker's view is the exact one: it sees through macros, inline functions and tables of functions. To end
a circle, merge its files, or move what the lower ones need out of the upper one.
"""
import argparse
import graphlib
import re
import subprocess
import sys


def source_of(path):
    """Turns .../runtime/CMakeFiles/TARGET.dir/net/frame.c.o into runtime/net/frame.c."""
    return re.sub(r".*?([^/]+)/CMakeFiles/[^/]+\.dir/(?:\./)?(.*)\.o$", r"\1/\2", path)


def read_references(nm, objects):
    """For each source, the other sources that it refers to, each with the symbols that it takes."""
    listing = subprocess.run([nm, "-A", "-P", "-g", *objects], check=True, stdout=subprocess.PIPE, text=True)
    homes, wanted = {}, []
    for path, symbol, kind in re.findall(r"^(.*): (\S+) (\S)", listing.stdout, re.MULTILINE):
        if kind in "Uvw":
            wanted.append((source_of(path), symbol))
        elif kind not in "VW":
            homes[symbol] = source_of(path)
    references = {}
    for source, symbol in wanted:
        if symbol in homes:
            references.setdefault(source, {}).setdefault(homes[symbol], []).append(symbol)
    return references


def find_circle(references):
    """Some circle, as sources of which each refers to the next and the last is the first again; or None."""
    try:
        graphlib.TopologicalSorter(references).prepare()
    except graphlib.CycleError as error:
        return error.args[1][::-1]
    return None


def main():
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("nm")
    parser.add_argument("objects", nargs="+")
    arguments = parser.parse_args()
    references = read_references(arguments.nm, arguments.objects)
    if not references:
        sys.exit("nm shows no reference from one of these files to another, so nothing was checked")
    circles = 0
    while circle := find_circle(references):
        circles += 1
        print("These files refer to each other in a circle:")
        for source, target in zip(circle, circle[1:]):
            print(f"  {source} -> {target}: {', '.join(references[source].pop(target))}")
    sys.exit(1 if circles else 0)


main()
