"""What can be checked of the deployment's files, the API and the schemas without a cluster."""

import json
import shutil
import tomllib

import jsonschema
import pytest
import yaml
from support import DEPLOY, ROOKERY, ROOT, dashboard_queries, run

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


def test_with_a_database_two_arbiters_have_no_volume_and_are_replaced_one_at_a_time():
    flags = ["--set", "database.urlSecret=store"]
    run("helm", "lint", "--strict", CHART, *flags)
    objects = rendered(*flags)
    assert ("StatefulSet", "arena-arbiter") not in objects
    spec = objects["Deployment", "arena-arbiter"]["spec"]
    assert spec["replicas"] == 2
    assert spec["strategy"]["rollingUpdate"] == {"maxUnavailable": 0, "maxSurge": 1}
    budget = objects["PodDisruptionBudget", "arena-arbiter"]["spec"]
    assert budget == {"maxUnavailable": 1, "selector": spec["selector"]}

    pod = spec["template"]["spec"]
    assert [volume["name"] for volume in pod["volumes"]] == ["tokens", "scratch", "data"]
    assert pod["volumes"][2] == {"name": "data", "emptyDir": {}}
    [container] = pod["containers"]
    env = {variable["name"]: variable.get("valueFrom") for variable in container["env"]}
    secret = {"secretKeyRef": {"name": "store", "key": "url"}}
    assert env == {"ROOKERY_REDIS": None, "ROOKERY_DATABASE": secret}
    assert container["readinessProbe"]["grpc"] == {"port": 7400}


def test_the_databases_ca_is_mounted_where_the_docs_say():
    objects = rendered("--set", "database.urlSecret=store,database.caSecret=ca,arbiter.replicas=3")
    spec = objects["Deployment", "arena-arbiter"]["spec"]
    assert spec["replicas"] == 3
    pod = spec["template"]["spec"]
    secret = {"secretName": "ca", "items": [{"key": "ca.crt", "path": "ca.crt"}]}
    assert {"name": "database-ca", "secret": secret} in pod["volumes"]
    mount = {"name": "database-ca", "mountPath": "/secrets/database", "readOnly": True}
    assert mount in pod["containers"][0]["volumeMounts"]


def test_without_a_database_the_chart_has_at_most_one_arbiter():
    for flags, replicas in [([], 1), (["--set", "arbiter.replicas=0"], 0)]:
        spec = rendered(*flags)["StatefulSet", "arena-arbiter"]["spec"]
        assert (spec["replicas"], len(spec["volumeClaimTemplates"])) == (replicas, 1)
    with pytest.raises(AssertionError, match="above 1 needs PostgreSQL"):
        rendered("--set", "arbiter.replicas=2")
    with pytest.raises(AssertionError, match="caSecret needs database.urlSecret"):
        rendered("--set", "database.caSecret=ca")


def test_the_binary_takes_the_charts_flags_and_has_its_version():
    objects = rendered()
    for name in [("Deployment", "arena-worker"), ("StatefulSet", "arena-arbiter")]:
        [container] = objects[name]["spec"]["template"]["spec"]["containers"]
        run(ROOKERY, *container["args"], "--help")
        assert container["image"] == run(ROOKERY, "--version").strip().replace(" ", ":")


def test_the_alerts_are_valid_and_fire_when_they_should():
    run("promtool", "check", "rules", DEPLOY / "prometheus/alerts.yml")
    run("promtool", "test", "rules", DEPLOY / "tests/alerts.yml")


def test_the_dashboard_counts_nothing_twice(tmp_path):
    rules = [
        {"record": "shown", "labels": {"panel": panel}, "expr": query}
        for panel, query in dashboard_queries("t").items()
    ]
    groups = [{"name": "panels", "rules": rules}]
    (tmp_path / "panels.yml").write_text(yaml.safe_dump({"groups": groups}))
    run("promtool", "test", "rules", shutil.copy(DEPLOY / "tests/dashboard.yml", tmp_path))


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
        for mistake in [{"runds": 2}, {"format": "league"}, {"protocol": "gtp"}, {"riders": 1}]:
            with pytest.raises(jsonschema.ValidationError):
                jsonschema.validate(documents[0] | mistake, schema)

    # The board schema is not generated, so check it against the keys that the rules read.
    shown = json.loads(run(ROOKERY, "board", "show", "cross-2v2", "--json"))
    keys = json.loads((tmp_path / "schemas/board.json").read_text())["properties"]
    assert set(shown) - set(keys) == {"signature", "width", "height", "seats", "fen"}


def test_the_workflows_are_valid():
    assert (
        run("actionlint", ROOT / "examples/ci/test.yml", ROOT / ".github/workflows/release.yml")
        == ""
    )
