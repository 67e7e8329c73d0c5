import os
import subprocess
import sys
from pathlib import Path

import pytest


def has_children():
    every_kind = 0x40000000  # __WALL
    try:
        os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT | every_kind)
    except ChildProcessError:
        return False
    return True


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    """Each test has a folder of its own, and must leave no process and no temporary file."""
    (tmp_path / "tmp").mkdir()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TMPDIR", str(tmp_path / "tmp"))
    monkeypatch.setattr("tempfile.tempdir", None)
    yield
    assert not has_children()
    assert os.listdir(tmp_path / "tmp") == []


@pytest.fixture
def start():
    """Starts a script, whose stdout and stderr are pipes."""
    def start_script(text, *arguments, **options):
        Path("script.py").write_text(text)
        return subprocess.Popen([sys.executable, "script.py", *map(str, arguments)], text=True,
                                stdout=subprocess.PIPE, stderr=subprocess.PIPE, **options)
    return start_script
