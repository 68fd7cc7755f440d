"""Compose's profile `postgres`, started on new volumes as docs/operators.md says."""

import json
import shutil

import pytest
from cluster import Cluster
from support import ROOT, dashboard_queries, eventually

GAMES = 160
TOURNAMENT = f"""
name = "restarts"
configurations = ["chess"]
rounds = {GAMES // 2}
time_control = "movetime=10"
openings = {{ random_plies = 4 }}
adjudication = {{ max_moves = 40 }}
engines = [{{ registered = "slow" }}, {{ builtin = "greedy" }}]
"""
# Sleeping makes the tournament outlast the restarts on any machine.
SLOW = """
import time

hasty = choose


def choose(moves):
    time.sleep(0.01)
    return hasty(moves)


for line in"""
PORTS = {"arbiter": "ROOKERY_PORT", "arbiter-2": "ROOKERY_PORT_2"}


@pytest.fixture(scope="module")
def cluster(image, tmp_path_factory):
    with Cluster(image, tmp_path_factory.mktemp("postgres"), profile="postgres") as cluster:
        cluster.follow("With PostgreSQL and two arbiters")
        cluster.wait_until_healthy({"arbiter-2": 1})
        create = ["rookery", "token", "create", "--role=organiser", "--name=ada"]
        token = cluster.compose("exec", "-T", "arbiter-2", *create)
        (cluster.folder / "ada.token").write_text(token)
        yield cluster


def test_every_container_gets_healthy_and_no_arbiter_is_on_sqlite(cluster):
    services = ["redis", "postgres", "arbiter", "arbiter-2", "prometheus"]
    cluster.wait_until_healthy(dict.fromkeys(services, 1) | {"worker": 2})
    eventually("both share one arena", lambda: cluster.values("rookery_arbiters") == [2, 2])
    assert "rookery.db" not in cluster.compose("exec", "-T", "arbiter", "ls", "rookery-data")


def test_games_are_stored_and_counted_once_while_each_arbiter_restarts(cluster):
    bot = shutil.copytree(ROOT / "examples/bots/python", cluster.folder / "slow") / "bot.py"
    bot.write_text(bot.read_text().replace("\nfor line in", SLOW))
    cluster.rookery("engine", "submit", "slow", "--name=slow", "--wait")
    (cluster.folder / "t.toml").write_text(TOURNAMENT)
    tournament = json.loads(cluster.rookery("tournament", "submit", "t.toml", "--json"))["id"]
    eventually("play starts", lambda: cluster.games(tournament))

    for stopped, other in [("arbiter", "arbiter-2"), ("arbiter-2", "arbiter")]:
        cluster.compose("stop", stopped)
        before = cluster.games(tournament, PORTS[other])
        eventually(
            f"{other} stores games alone",
            lambda o=other, b=before: len(cluster.games(tournament, PORTS[o])) > len(b),
        )
        cluster.compose("start", stopped)
        cluster.wait_until_healthy({stopped: 1})
    eventually("it ends", lambda: cluster.status(tournament).get("state") == "finished")

    games = cluster.games(tournament)
    assert [game["index"] for game in games] == list(range(GAMES))
    assert all(games[game["index"]] == game for game in before)
    assert not any(game["forfeits"] for game in games)
    assert cluster.games(tournament, "ROOKERY_PORT_2") == games

    each = f'sum by (instance) (rookery_games_total{{tournament="{tournament}"}})'
    eventually("each arbiter reports every game", lambda: cluster.values(each) == [GAMES, GAMES])
    # The bot's admission has games too.
    listed = json.loads(cluster.rookery("tournament", "list", "--json"))
    stored = sum(one["games"] for one in listed["items"])
    queries = dashboard_queries(tournament)
    for panel, value in {"Games stored": stored, "Arbiters": 2, "Workers": 2}.items():
        query = queries[f"{panel}/A"]
        eventually(f"{panel} shows {value}", lambda q=query, v=value: cluster.values(q) == [v])
    assert len(cluster.query(queries["Elo/A"])) == 2
