"""Clusters in which Windows and Linux meet."""

import shutil
import signal

HEAD = "configurations = ['chess']\nrounds = 2\ntime_control = '10'\nadjudication.max_moves = 10\n"
RANDOM = "[[engines]]\nbuiltin = 'random'\n"
GREEDY = "[[engines]]\nbuiltin = 'greedy'\n"
MOCK = "[[engines]]\ncommand = 'my engines\\mock'\nlegal_moves = true\n"


def submit(folder, address, engines):
    folder.write("t.toml", HEAD + engines)
    return folder.json("tournament", "--arbiter", address, "submit", "t.toml")["id"]


def games(folder, address, tournament, system="linux"):
    listing = folder.run("tournament", "--arbiter", address, "games", tournament, system=system)
    return listing.output().splitlines()


def test_a_windows_worker_plays_for_a_linux_arbiter_and_runs_uploads_only_when_told(folder):
    _, address = folder.arbiter(system="linux")
    uploaded, built_in = (
        submit(folder, address, MOCK + RANDOM),
        submit(folder, address, GREEDY + RANDOM),
    )
    careful = folder.start("worker", "--arbiter", address)
    folder.until(lambda: len(games(folder, address, built_in)) == 4)
    assert "only Linux has the sandbox" in careful.errors()
    assert games(folder, address, uploaded) == []
    folder.start("worker", "--arbiter", address, "--no-sandbox")
    folder.until(lambda: len(games(folder, address, uploaded)) == 4)
    assert not any("crash" in game for game in games(folder, address, uploaded))


def test_a_windows_client_sends_a_script_to_a_linux_worker(folder):
    _, address = folder.arbiter(system="linux")
    folder.start("worker", "--arbiter", address, system="linux")
    folder.write("bot/bot.toml", r"command = 'python.exe src\bot.py'")
    folder.write("bot/src/bot.py", 'print("a script with CRLF")\n')
    folder.run("engine", "submit", "--arbiter", address, "--name", "mine", "bot")
    folder.until(lambda: list(folder.path.glob("rookery-cache/bundles/*/src/bot.py")))


def test_a_data_folder_and_a_backup_move_between_the_systems(folder):
    arbiter, address = folder.arbiter(system="windows")
    tournament = submit(folder, address, MOCK + RANDOM)
    folder.start("worker", "--arbiter", address, "--no-sandbox")
    folder.until(lambda: len(games(folder, address, tournament)) == 4)
    played = games(folder, address, tournament, "windows")
    folder.run("backup", "from-windows.tar.gz")
    arbiter.send_signal(signal.SIGINT)
    assert arbiter.wait(60) == 0
    folder.run("backup", "from-linux.tar.gz", system="linux")
    for system, backup in [
        ("linux", None),
        ("linux", "from-windows.tar.gz"),
        ("windows", "from-linux.tar.gz"),
    ]:
        data = f"restored-on-{system}" if backup else "rookery-data"
        if backup:
            folder.run("restore", backup, "--data", data, system=system)
        _, address = folder.arbiter("--data", data, system=system)
        assert games(folder, address, tournament) == played
        assert len(list((folder.path / data / "files").iterdir())) >= 1


def test_a_windows_client_sends_a_linux_program_with_its_files_as_they_are_named_on_disk(folder):
    _, address = folder.arbiter(system="linux")
    folder.write("Engine/Nets/a.nnue", "a network")
    shutil.copy("/usr/bin/true", folder.path / "Engine/engine")
    engine = "[[engines]]\ndir = 'engine'\ncommand = '.\\engine'\nfiles = ['NETS']\n"
    folder.write("t.toml", HEAD + engine + RANDOM)
    folder.run("tournament", "--arbiter", address, "submit", "t.toml")
    folder.start("worker", "--arbiter", address, "--cache", "cache", system="linux")
    folder.until(lambda: list(folder.path.glob("cache/bundles/*/Nets/a.nnue")))
