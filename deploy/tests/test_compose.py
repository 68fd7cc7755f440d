"""The image and the Compose file, run as docs/operators.md says. Grafana has no image to run from."""

import json
import re
import shutil
import sys

import pytest
import yaml
from cluster import Cluster
from support import DEPLOY, ROOT, dashboard_queries, eventually, run

GAMES = 240
TOURNAMENT = f"""
name = "outage"
configurations = ["chess", "gates-8x8"]
rounds = {GAMES // 4}
time_control = "movetime=10"
openings = {{ random_plies = 4 }}
adjudication = {{ max_moves = 40 }}
engines = [{{ registered = "wary" }}, {{ builtin = "greedy" }}]
"""
# This bot plays only while it cannot read the worker's token, and slowly enough to be interrupted.
WARY = """
import time

try:
    open("/secrets/worker/token").read()
    sys.exit("not sandboxed")
except PermissionError:
    pass
hasty = choose


def choose(moves):
    time.sleep(0.01)
    return hasty(moves)


for line in"""


@pytest.fixture(scope="module")
def cluster(image, tmp_path_factory):
    with Cluster(image, tmp_path_factory.mktemp("sqlite")) as cluster:
        assert "demo" in cluster.follow("With Compose")
        yield cluster


def test_every_container_gets_healthy_and_ours_are_not_root(cluster):
    cluster.wait_until_healthy({"redis": 1, "arbiter": 1, "worker": 2, "prometheus": 1})
    for service in ["arbiter", "worker"]:
        assert cluster.compose("exec", "-T", service, "id", "-u").strip() == "10001"
    assert cluster.running() == ["arbiter", "prometheus", "redis", "worker", "worker"]
    eventually("one arbiter is scraped", lambda: cluster.values("up") == [1])


def test_a_sandboxed_bots_games_count_once_through_a_cut_and_a_restart(cluster):
    bot = shutil.copytree(ROOT / "examples/bots/python", cluster.folder / "wary") / "bot.py"
    bot.write_text(bot.read_text().replace("\nfor line in", WARY))
    cluster.rookery("engine", "submit", "wary", "--name=wary", "--wait")
    (cluster.folder / "t.toml").write_text(TOURNAMENT)
    tournament = json.loads(cluster.rookery("tournament", "submit", "t.toml", "--json"))["id"]

    def stored():
        return cluster.games(tournament)

    eventually("both workers play", lambda: len({game["worker"] for game in stored()}) == 2)
    network = [f"{cluster.project}_workers", cluster.compose("ps", "-q", "worker").split()[0]]
    run("docker", "network", "disconnect", *network)
    eventually("its leases expire", lambda: cluster.query("rookery_leases_expired_total > 0"))
    before = stored()
    assert len(before) < GAMES
    cluster.compose("restart", "arbiter")
    run("docker", "network", "connect", *network)
    eventually("it ends", lambda: cluster.status(tournament).get("state") == "finished")

    games = stored()
    assert [game["index"] for game in games] == list(range(GAMES))
    assert all(games[game["index"]] == game for game in before)
    assert not any(game["forfeits"] for game in games)
    eventually("the worker is back", lambda: cluster.query("rookery_workers == 2"))

    def scraped():
        series = cluster.query(f'rookery_engine_elo{{tournament="{tournament}"}}') or []
        return {one["metric"]["engine"]: float(one["value"][1]) for one in series}

    ratings = {one["engine"]: one["elo"] for one in cluster.status(tournament)["standings"]}
    assert ratings["greedy"] > ratings["wary@1"]
    eventually("Prometheus has the ratings", lambda: scraped() == pytest.approx(ratings))


def test_every_metric_of_the_dashboard_and_the_alerts_exists(cluster):
    dashboard = (DEPLOY / "grafana/dashboard.json").read_text()
    alerts = (DEPLOY / "prometheus/alerts.yml").read_text()
    names = set(re.findall(r"rookery_\w+", dashboard + alerts))
    assert len(names) > 15
    cluster.rookery("ratings", "save", "l")
    for name in names:
        eventually(f"{name} is scraped", lambda name=name: cluster.query(name))

    [demo] = cluster.query('rookery_tournament_info{name="demo",state="finished"}')
    for query in dashboard_queries(demo["metric"]["tournament"]).values():
        eventually(f"{query} has an answer", lambda query=query: cluster.query(query))

    [loaded] = cluster.get("PROMETHEUS_PORT", "api/v1/rules")["data"]["groups"]
    assert len(loaded["rules"]) == len(yaml.safe_load(alerts)["groups"][0]["rules"])


def test_the_python_example_submits_a_tournament_and_follows_it(cluster):
    run("scripts/python-stubs", cluster.folder)
    env = {"PYTHONPATH": str(cluster.folder), "ROOKERY_TOKEN": cluster.token}
    standings = run(sys.executable, "examples/grpc/submit.py", cluster.address, env=env)
    assert [line.split()[0] for line in standings.splitlines()] == ["alphabeta", "greedy"]


def test_the_profile_as_a_flag_is_refused_before_a_second_arena_starts(cluster):
    with pytest.raises(AssertionError):
        cluster.compose("--profile=postgres", "up", "--detach", "--no-recreate", "arbiter-2")
    logs = cluster.compose("--profile=postgres", "logs", "use-compose-profiles-variable")
    assert "Set COMPOSE_PROFILES=postgres" in logs
    assert not {"postgres", "arbiter-2"} & set(cluster.running())


# This test comes last, since the cluster never returns to SQLite.
def test_the_profile_moves_the_arena_to_postgresql_where_it_stays(cluster):
    [demo] = cluster.query('rookery_tournament_info{name="demo",state="finished"}')
    demo = demo["metric"]["tournament"]
    games = cluster.games(demo)

    cluster.follow("With PostgreSQL and two arbiters")
    cluster.wait_until_healthy({"arbiter": 1, "arbiter-2": 1})
    assert cluster.games(demo) == cluster.games(demo, "ROOKERY_PORT_2") == games
    eventually("both share one arena", lambda: cluster.values("rookery_arbiters") == [2, 2])
    eventually("the workers are back", lambda: cluster.values("sum(rookery_workers)") == [2])

    # As by a user who forgets the profile.
    cluster.compose("up", "--detach", "arbiter")
    cluster.wait_until_healthy({"arbiter": 1})
    assert cluster.games(demo) == games
    assert "rookery.db" not in cluster.compose("exec", "-T", "arbiter", "ls", "rookery-data")
