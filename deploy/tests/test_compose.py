"""The image and the Compose file, run as docs/operators.md says. Grafana has no image to run from."""

import json
import os
import re
import shutil
import socket
import subprocess
import sys
import urllib.parse
import urllib.request

import pytest
import yaml
from support import BASE_IMAGE, DEPLOY, ROOKERY, ROOT, eventually, run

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


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return str(listener.getsockname()[1])


class Cluster:
    def __init__(self, folder):
        self.folder = folder
        self.project = f"rookery-test-{os.getpid()}"
        self.env = {
            "COMPOSE_PROJECT_NAME": self.project,
            "ROOKERY_IMAGE": self.project,
            "ROOKERY_PROFILE": "dev",
            "ROOKERY_PORT": free_port(),
            "PROMETHEUS_PORT": free_port(),
            "BUILD_IMAGE": "rookery-test-build",
            # Builders that run apart from the daemon cannot see local images.
            "DOCKER_BUILDKIT": "0",
        } | {f"{part}_IMAGE": BASE_IMAGE for part in ["RUNTIME", "REDIS", "PROMETHEUS", "GRAFANA"]}
        self.address = f"127.0.0.1:{self.env['ROOKERY_PORT']}"
        probe = subprocess.run(["docker", "compose", "version"], capture_output=True, check=False)
        self.program = ["docker", "compose"] if probe.returncode == 0 else ["docker-compose"]

    def compose(self, *words):
        return run(*self.program, *words, cwd=DEPLOY, env=self.env)

    def start(self):
        """Follows the quick start, and returns its output."""
        page = (ROOT / "docs/operators.md").read_text()
        [commands] = re.findall(r"```sh\n(.*?)```", page, re.DOTALL)
        commands = (
            commands.replace("docker compose", " ".join(self.program))
            .replace("worker=2", "worker=2 worker prometheus")
            .replace("ada.token", f"{self.folder}/ada.token")
        )
        return run("bash", "-euc", commands, env=self.env)

    @property
    def token(self):
        return (self.folder / "ada.token").read_text()

    def rookery(self, *words):
        env = {"ROOKERY_ARBITER": self.address, "ROOKERY_TOKEN": self.token}
        return run(ROOKERY, *words, cwd=self.folder, env=env)

    def get(self, port, path):
        """Returns the JSON at `path`, or {} while the server is unreachable."""
        try:
            with urllib.request.urlopen(f"http://127.0.0.1:{self.env[port]}/{path}") as answer:
                return json.load(answer)
        except urllib.error.HTTPError:
            raise
        except OSError:
            return {}

    def status(self, tournament):
        return self.get("ROOKERY_PORT", f"api/v1/tournaments/{tournament}")

    def query(self, expression):
        answer = self.get("PROMETHEUS_PORT", f"api/v1/query?query={urllib.parse.quote(expression)}")
        return answer.get("data", {}).get("result")


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    cluster = Cluster(tmp_path_factory.mktemp("cluster"))
    try:
        assert "demo" in cluster.start()
        yield cluster
    finally:
        print(cluster.compose("logs", "--tail=40"))
        cluster.compose("down", "--volumes", "--timeout=5")
        subprocess.run(["docker", "rmi", cluster.project], capture_output=True, check=False)


def test_every_container_gets_healthy_and_ours_are_not_root(cluster):
    for service, count in {"redis": 1, "arbiter": 1, "worker": 2, "prometheus": 1}.items():
        inspect = ["docker", "inspect", "--format={{.State.Health.Status}}"]
        inspect += cluster.compose("ps", "-q", service).split()
        wanted = ["healthy"] * count
        eventually(f"{service} is healthy", lambda i=inspect, w=wanted: run(*i).split() == w)
    for service in ["arbiter", "worker"]:
        assert cluster.compose("exec", "-T", service, "id", "-u").strip() == "10001"


def test_a_sandboxed_bots_games_count_once_through_a_cut_and_a_restart(cluster):
    bot = shutil.copytree(ROOT / "examples/bots/python", cluster.folder / "wary") / "bot.py"
    bot.write_text(bot.read_text().replace("\nfor line in", WARY))
    cluster.rookery("engine", "submit", "wary", "--name=wary", "--wait")
    (cluster.folder / "t.toml").write_text(TOURNAMENT)
    tournament = json.loads(cluster.rookery("tournament", "submit", "t.toml", "--json"))["id"]

    def stored():
        lines = cluster.rookery("tournament", "games", tournament).splitlines()
        return [json.loads(line) for line in lines]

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
    for name in names:
        eventually(f"{name} is scraped", lambda name=name: cluster.query(name))

    [demo] = cluster.query('rookery_tournament_info{name="demo",state="finished"}')
    for panel in json.loads(dashboard)["panels"]:
        for target in panel.get("targets", []):
            query = target["expr"].replace("$tournament", demo["metric"]["tournament"])
            query = query.replace("$configuration", "chess")
            eventually(f"{query} has an answer", lambda query=query: cluster.query(query))

    [loaded] = cluster.get("PROMETHEUS_PORT", "api/v1/rules")["data"]["groups"]
    assert len(loaded["rules"]) == len(yaml.safe_load(alerts)["groups"][0]["rules"])


def test_the_python_example_submits_a_tournament_and_follows_it(cluster):
    run("scripts/python-stubs", cluster.folder)
    env = {"PYTHONPATH": str(cluster.folder), "ROOKERY_TOKEN": cluster.token}
    standings = run(sys.executable, "examples/grpc/submit.py", cluster.address, env=env)
    assert [line.split()[0] for line in standings.splitlines()] == ["alphabeta", "greedy"]
