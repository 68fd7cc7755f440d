"""Tournaments and matches on one Windows machine."""

import os
import re
import signal
from pathlib import Path

DEMO = Path(__file__).parents[2] / "examples" / "demo.toml"


def mock(name, habit=""):
    return [
        "-engine",
        r"cmd=.\mock",
        "dir=my engines",
        f"name={name}",
        f"args={habit}",
        "legal_moves=true",
    ]


def tags(folder, name):
    return re.findall(rf'\[{name} "(.*)"\]', folder.read("games.pgn"))


def test_the_demo_is_played(folder):
    assert "alphabeta" in folder.run("run", str(DEMO)).output()


def test_a_crash_and_a_loss_on_time_are_forfeits(folder):
    flags = ["-each", "tc=0.5", "-rounds", "1", "-recover", "-pgnout", "file=games.pgn"]
    match = folder.run("match", *mock("good"), *mock("crasher", "crash"), *flags)
    assert tags(folder, "Termination") == ["abandoned"] * 2
    assert "last words" in match.output() + match.errors()
    folder.run("match", *mock("good"), *mock("sleeper", "silent"), *flags, "append=false")
    assert tags(folder, "Termination") == ["time forfeit"] * 2
    assert sorted(tags(folder, "Result")) == ["0-1", "1-0"]


def test_a_match_that_ctrl_c_has_stopped_resumes(folder):
    flags = ["-each", "tc=10", "-rounds", "6", "-maxmoves", "10", "-pgnout", "file=games.pgn"]
    match = folder.start("match", *mock("a", "slow"), *mock("b", "slow"), *flags)
    folder.until(lambda: len(tags(folder, "Result")) >= 2)
    match.send_signal(signal.SIGINT)
    match.wait(60)
    assert "interrupted" in match.output() + match.errors()
    assert len(tags(folder, "Result")) < 12
    folder.run("match", "-config", "file=config.json")
    assert sorted(map(int, tags(folder, "GameNumber"))) == list(range(1, 13))
    assert {player["games"] for player in folder.json("rate", "games.pgn")["standings"]} == {12}


def test_a_killed_runner_leaves_no_engine_and_no_child_of_one(folder):
    match = folder.start("match", *mock("parent", "parent"), *mock("other"), "-each", "tc=600")
    folder.until(lambda: folder.read("my engines/child.txt"))
    assert len(folder.running_engines()) == 3
    match.kill()
    folder.until(lambda: not folder.running_engines())


def test_a_file_has_drives_backslashes_and_spaces_and_its_engines_are_pinned(folder):
    def engine(name, command):
        return f"[[engines]]\nname = '{name}'\ncommand = {command}\nlegal_moves = true\n"

    head = "configurations = ['chess']\ntime_control = '10'\nadjudication.max_moves = 4\n"
    whole = folder.windows_path("my engines/mock")
    folder.write(
        "t.toml",
        head + engine("a", f"'{whole}'") + engine("b", r"""'"my engines\mock.exe" slow'"""),
    )
    core = max(os.sched_getaffinity(0))
    folder.run("run", "t.toml", f"--pin={core}", "--concurrency", "1")
    assert folder.read("cores.txt").split()[-2:] == [str(1 << core)] * 2
    for command in [r'"C:\engines\mock.exe"', r'"C:\new\bot.exe"', r'"engines\new.exe"']:
        folder.write("t.toml", head + engine("a", command) + engine("b", command))
        assert "in single quotes" in folder.run("run", "t.toml", status=2).errors()


def test_tables_are_found_on_a_drive(folder):
    (folder.path / "tables").symlink_to(os.environ["ROOKERY_TEST_SYZYGY"])
    folder.write("book.epd", "8/8/8/4k3/8/8/8/KQ6 w - - 0 1\n")
    flags = [
        "-each",
        "tc=10",
        "-rounds",
        "1",
        "-openings",
        "file=book.epd",
        "-pgnout",
        "file=games.pgn",
    ]
    folder.run(
        "match", *mock("a"), *mock("b"), *flags, "-tb", folder.windows_path("tables"), "-tbignore50"
    )
    assert tags(folder, "Termination") == ["adjudication"] * 2
