"""A Compose project on the stand-in images, with ports of its own."""

import contextlib
import json
import re
import socket
import subprocess
import urllib.parse
import urllib.request

from support import BASE_IMAGE, DEPLOY, ROOKERY, ROOT, eventually, run


def free_ports(*names):
    with contextlib.ExitStack() as held:
        listeners = [held.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in names]
        return {name: str(one.getsockname()[1]) for name, one in zip(names, listeners, strict=True)}


class Cluster:
    def __init__(self, image, folder, profile=""):
        self.folder = folder
        self.project = f"{image}-{folder.name}"
        self.env = {
            "COMPOSE_PROJECT_NAME": self.project,
            "COMPOSE_PROFILES": profile,
            "ROOKERY_IMAGE": image,
            "ROOKERY_PROFILE": "dev",
            "BUILD_IMAGE": "rookery-test-build",
            "POSTGRES_IMAGE": "rookery-test-postgres",
            # Builders that run apart from the daemon cannot see local images.
            "DOCKER_BUILDKIT": "0",
        } | {f"{part}_IMAGE": BASE_IMAGE for part in ["RUNTIME", "REDIS", "PROMETHEUS", "GRAFANA"]}
        self.env |= free_ports("ROOKERY_PORT", "ROOKERY_PORT_2", "PROMETHEUS_PORT")
        self.address = f"127.0.0.1:{self.env['ROOKERY_PORT']}"
        probe = subprocess.run(["docker", "compose", "version"], capture_output=True, check=False)
        self.program = ["docker", "compose"] if probe.returncode == 0 else ["docker-compose"]

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.env["COMPOSE_PROFILES"] = "postgres"
        print(self.compose("logs", "--tail=40"))
        self.compose("down", "--volumes", "--timeout=0")

    def compose(self, *words):
        return run(*self.program, *words, cwd=DEPLOY, env=self.env)

    def follow(self, heading):
        """Runs the commands under a heading of docs/operators.md, and returns their output."""
        page = (ROOT / "docs/operators.md").read_text()
        commands = re.search(f"# {heading}\n.*?```sh\n(.*?)```", page, re.DOTALL)[1]
        commands = (
            commands.replace("docker compose", " ".join(self.program))
            .replace("worker=2", "worker=2 --scale grafana=0")
            .replace("ada.token", f"{self.folder}/ada.token")
        )
        return run("bash", "-euc", commands, env=self.env)

    def running(self):
        """Returns the service of each container that runs."""
        ours = f"--filter=label=com.docker.compose.project={self.project}"
        service = '--format={{.Label "com.docker.compose.service"}}'
        return sorted(run("docker", "ps", ours, service).split())

    def wait_until_healthy(self, counts):
        for service, count in counts.items():
            ps = ["docker", "ps", "--quiet", "--filter=health=healthy"]
            ps += [f"--filter=label=com.docker.compose.project={self.project}"]
            ps += [f"--filter=label=com.docker.compose.service={service}"]
            eventually(f"{service} is healthy", lambda p=ps, c=count: len(run(*p).split()) == c)

    @property
    def token(self):
        return (self.folder / "ada.token").read_text()

    def rookery(self, *words, port="ROOKERY_PORT"):
        env = {"ROOKERY_ARBITER": f"127.0.0.1:{self.env[port]}", "ROOKERY_TOKEN": self.token}
        return run(ROOKERY, *words, cwd=self.folder, env=env)

    def games(self, tournament, port="ROOKERY_PORT"):
        lines = self.rookery("tournament", "games", tournament, port=port).splitlines()
        return [json.loads(line) for line in lines]

    def get(self, port, path):
        """Returns the JSON at `path`, or {} while the server is unreachable."""
        try:
            with urllib.request.urlopen(f"http://127.0.0.1:{self.env[port]}/{path}") as answer:
                return json.load(answer)
        except urllib.error.HTTPError:
            raise
        except OSError:
            return {}

    def status(self, tournament, port="ROOKERY_PORT"):
        return self.get(port, f"api/v1/tournaments/{tournament}")

    def query(self, expression):
        answer = self.get("PROMETHEUS_PORT", f"api/v1/query?query={urllib.parse.quote(expression)}")
        return answer.get("data", {}).get("result")

    def values(self, expression):
        return [float(series["value"][1]) for series in self.query(expression) or []]
