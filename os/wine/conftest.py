"""A folder in which to run Rookery for Windows, under Wine, and Rookery for Linux."""

import json
import os
import shutil
import subprocess
import time
from pathlib import Path

import pytest

WINDOWS_FILES = Path(os.environ["ROOKERY_WINDOWS"])
COMMANDS = {"windows": ["wine", WINDOWS_FILES / "rookery.exe"], "linux": [os.environ["ROOKERY"]]}
TIMEOUT_SECONDS = 300


class Folder:
    """Its name has a space, and it holds the mock engine as `my engines/mock.exe`."""

    def __init__(self, path):
        self.path, self.processes = path, []
        (path / "my engines").mkdir(parents=True)
        shutil.copy(WINDOWS_FILES / "mock.exe", path / "my engines")

    def windows_path(self, name):
        return "Z:" + str(self.path / name).replace("/", "\\")

    def write(self, name, text):
        (self.path / name).parent.mkdir(parents=True, exist_ok=True)
        (self.path / name).write_text(text, newline="\r\n")

    def read(self, name):
        path = self.path / name
        return path.read_text() if path.exists() else ""

    def start(self, *arguments, system="windows"):
        """Wine's own services would hold a pipe open, so the output goes to files."""
        name = f"process-{len(self.processes)}"
        with (
            (self.path / f"{name}.out").open("w") as out,
            (self.path / f"{name}.err").open("w") as err,
        ):
            command = [*COMMANDS[system], *arguments]
            process = subprocess.Popen(
                command, cwd=self.path, stdin=subprocess.DEVNULL, stdout=out, stderr=err
            )
        process.output = lambda: self.read(f"{name}.out")
        process.errors = lambda: self.read(f"{name}.err")
        self.processes.append(process)
        return process

    def run(self, *arguments, system="windows", status=0):
        process = self.start(*arguments, system=system)
        assert process.wait(TIMEOUT_SECONDS) == status, process.output() + process.errors()
        return process

    def json(self, *arguments, system="windows"):
        return json.loads(self.run(*arguments, "--json", system=system).output())

    def arbiter(self, *flags, system):
        """Returns an arbiter that listens, and its address."""
        process = self.start("arbiter", "--listen", "127.0.0.1:0", *flags, system=system)
        self.until(lambda: "\n" in process.errors().partition("listening on ")[2])
        return process, process.errors().partition("listening on http://")[2].split()[0]

    def until(self, holds):
        deadline = time.monotonic() + TIMEOUT_SECONDS
        while not holds():
            assert time.monotonic() < deadline, [process.errors() for process in self.processes]
            time.sleep(0.02)

    def running_engines(self):
        """Returns the ids of the processes that work in the engines' folder."""
        folders = Path("/proc").glob("[0-9]*/cwd")
        return [link.parent.name for link in folders if target_of(link) == self.path / "my engines"]


def target_of(link):
    try:
        return link.readlink()
    except OSError:  # The process has ended, or is another user's.
        return None


@pytest.fixture
def folder(tmp_path):
    own = Folder(tmp_path / "a folder")
    yield own
    for process in own.processes:
        process.kill()
        process.wait()
