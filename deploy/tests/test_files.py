"""What can be checked of the deployment's files, the API and the schemas without a cluster."""

import json
import shutil
import tomllib

import jsonschema
import pytest
import yaml
from support import DEPLOY, ROOKERY, ROOT, run

CHART = DEPLOY / "helm/rookery"


def rendered(*flags):
    text = run("helm", "template", "arena", CHART, *flags)
    return {(one["kind"], one["metadata"]["name"]): one for one in yaml.safe_load_all(text) if one}


def test_the_charts_workers_drain_scale_on_the_queue_and_get_only_their_own_token():
    run("helm", "lint", "--strict", CHART)
    objects = rendered()
    pod = objects["Deployment", "arena-worker"]["spec"]["template"]["spec"]
    assert pod["terminationGracePeriodSeconds"] == 600
    assert pod["volumes"][0]["secret"]["items"] == [{"key": "worker", "path": "token"}]
    [metric] = objects["HorizontalPodAutoscaler", "arena-worker"]["spec"]["metrics"]
    assert metric["external"]["metric"]["name"] == "rookery_queue_depth"
    assert len(set(objects["Secret", "arena-tokens"]["data"].values())) == 2


def test_a_workers_limits_follow_its_requests_unless_they_are_given():
    def limits(*flags):
        pod = rendered(*flags)["Deployment", "arena-worker"]["spec"]["template"]["spec"]
        return pod["containers"][0]["resources"]["limits"]

    assert limits() == {"cpu": "2", "memory": "2Gi"}
    own = "worker.resources.requests.cpu=8,worker.resources.limits.memory=9Gi"
    assert limits("--set", own) == {"cpu": 8, "memory": "9Gi"}


def test_the_chart_leaves_out_what_the_operator_brings():
    own = "tokensSecret=mine,redis.urlSecret=queue,worker.autoscaling.enabled=false"
    objects = rendered("--set", own)
    assert sorted(kind for kind, _ in objects) == ["Deployment", "Service", "StatefulSet"]
    assert objects["Deployment", "arena-worker"]["spec"]["replicas"] == 2


def test_the_binary_takes_the_charts_flags_and_has_its_version():
    objects = rendered()
    for name in [("Deployment", "arena-worker"), ("StatefulSet", "arena-arbiter")]:
        [container] = objects[name]["spec"]["template"]["spec"]["containers"]
        run(ROOKERY, *container["args"], "--help")
        assert container["image"] == run(ROOKERY, "--version").strip().replace(" ", ":")


def test_the_alerts_are_valid_and_fire_when_they_should():
    run("promtool", "check", "rules", DEPLOY / "prometheus/alerts.yml")
    run("promtool", "test", "rules", DEPLOY / "tests/alerts.yml")


def test_the_api_is_tidy_and_breaks_no_client_of_the_last_release():
    run("buf", "lint", "proto")
    run("buf", "breaking", "proto", "--against", "proto/released.binpb")


def test_a_renumbered_field_would_be_caught(tmp_path):
    shutil.copytree(ROOT / "proto/rookery", tmp_path / "rookery")
    status = tmp_path / "rookery/v1/status.proto"
    status.write_text(status.read_text().replace("games_planned = 6;", "games_planned = 66;"))
    with pytest.raises(AssertionError, match="games_planned"):
        run("buf", "breaking", tmp_path, "--against", "proto/released.binpb")


def test_the_units_are_valid_and_signal_only_the_main_process(tmp_path):
    units = sorted((DEPLOY / "systemd").glob("*.service"))
    assert len(units) == 2
    for unit in units:
        text = unit.read_text()
        assert "\nKillMode=mixed\n" in text
        (tmp_path / unit.name).write_text(text.replace("=rookery ", f"={ROOKERY} "))
    verify = 'systemd-analyze verify --man=no "$@" 2>&1'
    assert "rookery" not in run("sh", "-c", verify, "sh", *tmp_path.iterdir())


def test_the_schemas_take_the_projects_own_files_and_refuse_mistakes(tmp_path):
    run(ROOKERY, "init", tmp_path)
    cases = {
        "tournament": [tmp_path / "tournament.toml", *ROOT.glob("examples/*.toml")],
        "board": [*ROOT.glob("rules/boards/*.toml"), *ROOT.glob("examples/boards/*.toml")],
        "bot": [ROOT / "examples/bots/python/bot.toml"],
    }
    for name, files in cases.items():
        schema = json.loads((tmp_path / f"schemas/{name}.json").read_text())
        documents = [tomllib.loads(file.read_text()) for file in files]
        for document in documents:
            jsonschema.validate(document, schema)
        for mistake in [{"runds": 2}, {"format": "league"}, {"protocol": "usi"}, {"riders": 1}]:
            with pytest.raises(jsonschema.ValidationError):
                jsonschema.validate(documents[0] | mistake, schema)

    # The board schema is not generated, so check it against the keys that the rules read.
    shown = json.loads(run(ROOKERY, "board", "show", "cross-2v2", "--json"))
    keys = json.loads((tmp_path / "schemas/board.json").read_text())["properties"]
    assert set(shown) - set(keys) == {"signature", "width", "height", "seats", "fen"}
