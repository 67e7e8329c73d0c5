"""bundle.py FOLDER FILE...: copies programs and libraries there, with the libraries that they load.

What every Linux has is left out. The others get new names, since a process that has loaded one library of a
name uses it for all who ask, and another package in the same Python may need a later one.
"""
import re
import subprocess
import sys
from pathlib import Path

EVERYWHERE = re.compile(r"ld-linux|lib(c|m|dl|rt|util|pthread|resolv|stdc\+\+|gcc_s)\.so")


def needed_by(file: Path) -> dict[str, Path]:
    listing = subprocess.run(["ldd", file], check=True, capture_output=True, text=True).stdout
    if "not found" in listing:
        sys.exit(f"Some libraries of {file} are missing:\n{listing}")
    return {name: Path(path) for name, path in re.findall(r"^\s*(\S+) => (.*) \(0x", listing, re.MULTILINE)
            if not EVERYWHERE.match(Path(name).name)}


def new_name(name: str) -> str:
    """It has the same length, so that it can be written over the old one."""
    return "ql_" + name[3:]


def main() -> None:
    folder, *files = map(Path, sys.argv[1:])
    libraries = {name: path for file in files for name, path in needed_by(file).items()}
    folder.mkdir(parents=True, exist_ok=True)
    copies = {file.name: file for file in files} | {new_name(name): path for name, path in libraries.items()}
    for name, source in copies.items():
        content = source.read_bytes()
        for old in libraries:
            content = content.replace(f"\0{old}\0".encode(), f"\0{new_name(old)}\0".encode())
        (folder / name).write_bytes(content)
        (folder / name).chmod(0o755)


main()
