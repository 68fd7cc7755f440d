"""Running programs, and waiting for what they do."""

import json
import os
import subprocess
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
DEPLOY = ROOT / "deploy"
ROOKERY = os.environ["ROOKERY"]
BASE_IMAGE = "rookery-test-base"
PATIENCE_SECONDS = 180


def run(*command, cwd=ROOT, env=None):
    """Runs a command, which must succeed, and returns its output."""
    words = [str(word) for word in command]
    done = subprocess.run(
        words,
        cwd=cwd,
        env={**os.environ, **(env or {})},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=1800,
        check=False,
    )
    assert done.returncode == 0, f"{words}:\n{done.stdout[-4000:]}\n{done.stderr[-4000:]}"
    return done.stdout


def eventually(what, check):
    """Polls until `check` returns a true value."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (found := check()):
        assert time.monotonic() < deadline, f"gave up waiting until {what}"
        time.sleep(0.2)
    return found


def dashboard_queries(tournament):
    """Returns Grafana's queries for a tournament, for chess and for the list `l`, by panel and letter."""
    panels = json.loads((DEPLOY / "grafana/dashboard.json").read_text())["panels"]
    return {
        f"{panel['title']}/{target['refId']}": target["expr"]
        .replace("$tournament", tournament)
        .replace("$configuration", "chess")
        .replace("$list", "l")
        for panel in panels
        for target in panel.get("targets", [])
    }
