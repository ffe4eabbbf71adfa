"""Tests of the Docker deployment that need no Docker engine: Compose's services run as plain processes."""

import json
import os
import re
import subprocess
import sysconfig
from contextlib import closing

import pytest
import yaml
from prometheus_client.parser import text_string_to_metric_families

from tests.support.benchmarks import answers, numbered, write_benchmark
from tests.support.needs import ROOT, program
from tests.support.processes import run_paribus, wait_for
from tests.support.servers import debian_postgresql
from tests.support.sites import Site, free_port

COMPOSE = ROOT / "docker/compose.yaml"
DOCKERFILE = (ROOT / "docker/Dockerfile").read_text()
COMPOSE_ENV = {
    "POSTGRES_PASSWORD": "0123456789abcdef" * 4,
    "PARIBUS_SECRET_KEY": "fedcba9876543210" * 4,
    "PARIBUS_URL": "https://leaderboard.example.org",
    "PARIBUS_METRICS_TOKEN": "for-the-monitor",
}


def compose_config(env):
    # Debian has version 1 of Compose, which knows everything in the file except the project's name.
    text = re.sub(r"(?m)^name: .+", "", COMPOSE.read_text())
    command = [program("docker-compose"), "--project-directory", COMPOSE.parent, "--file", "-", "config"]
    env = {"PATH": os.environ["PATH"]} | env
    return subprocess.run(command, input=text, env=env, capture_output=True, text=True)


@pytest.fixture
def services():
    process = compose_config(COMPOSE_ENV)
    assert process.returncode == 0, process.stderr
    return yaml.safe_load(process.stdout)["services"]


def test_compose_has_no_secret_of_its_own():
    for name in ("POSTGRES_PASSWORD", "PARIBUS_SECRET_KEY"):
        process = compose_config(COMPOSE_ENV | {name: ""})
        assert process.returncode != 0
        assert "openssl rand" in process.stderr


def test_the_project_has_a_name_and_passes_on_the_checksum_settings():
    assert yaml.safe_load(COMPOSE.read_text())["name"] == "paribus"
    checksums = dict.fromkeys(
        ("AWS_REQUEST_CHECKSUM_CALCULATION", "AWS_RESPONSE_CHECKSUM_VALIDATION"), "when_required"
    )
    services = yaml.safe_load(compose_config(COMPOSE_ENV | checksums).stdout)["services"]
    assert services["worker"]["environment"].items() >= checksums.items()


def test_the_image_gets_all_that_the_wheel_needs_and_is_not_root():
    kept = set(re.findall(r"(?m)^!(.+)", (ROOT / "docker/Dockerfile.dockerignore").read_text()))
    needed = json.loads(re.search(r"only-include = (.+)", (ROOT / "pyproject.toml").read_text())[1])
    assert kept >= {*needed, "pyproject.toml", "README.md", *re.findall(r"/source/(\S+)", DOCKERFILE)}
    assert int(re.findall(r"(?m)^USER (\d+)", DOCKERFILE)[-1]) > 0


def test_the_services_run_as_plain_processes(services, postgresql, redis, tmp_path):
    port = free_port()
    local_values = {
        "postgresql:5432/paribus": f"127.0.0.1:{postgresql.port}/postgres",
        "redis:6379": f"127.0.0.1:{redis.port}",
        "/data/": f"{tmp_path}/",
        "0.0.0.0": "127.0.0.1",
        "8000": port,
        "5432": postgresql.port,
        "6379": redis.port,
    }

    def localize(text):
        return re.sub("|".join(map(re.escape, local_values)), lambda match: str(local_values[match[0]]), text)

    in_image = dict(re.findall(r"(PARIBUS_\w+)=(\S+)", DOCKERFILE))
    web = services["web"]
    worker = services["worker"]
    assert all(folder in str(service["volumes"]) for folder in in_image.values() for service in (web, worker))
    assert web["environment"] == worker["environment"]
    env = {name: localize(value) for name, value in (in_image | web["environment"]).items() if value}
    path = os.pathsep.join([sysconfig.get_path("scripts"), debian_postgresql()])

    def healthy(name):
        check = map(localize, services[name]["healthcheck"]["test"][1:])
        return (
            subprocess.run([*check], env=os.environ | env | {"PATH": path}, capture_output=True).returncode
            == 0
        )

    with closing(Site(tmp_path / "site", env)) as site:
        assert "no issues" in site.run("manage", "check", "--deploy", "--fail-level", "WARNING")
        assert [name for name in sorted(services) if healthy(name)] == ["postgresql", "redis"]
        web_process = site.spawn(*map(localize, web["command"][1:]), until="is serving")
        assert healthy("web")
        assert not healthy("worker")
        site.port = port
        site.run("add-revision", write_benchmark(tmp_path / "v1", numbered(3)))
        _, token = site.add_user("owner", "--admin")
        assert site.request("GET", "/")[0] == 301
        site.headers = {"Host": "leaderboard.example.org", "X-Forwarded-Proto": "https"}
        number = site.upload(token, file=answers(numbered(3), 2))

        def metrics():
            _, body = site.request("GET", "/metrics", headers={"Authorization": "Bearer for-the-monitor"})
            text = body.decode()
            samples = (sample for family in text_string_to_metric_families(text) for sample in family.samples)
            return {
                "".join([sample.name.removeprefix("paribus_"), *sample.labels.values()]): sample.value
                for sample in samples
            }

        assert site.request("GET", "/metrics", headers={"Authorization": f"Bearer {token}"})[0] == 403
        assert metrics().items() >= {"jobs_waiting": 2, "items_left": 6, "workers": 0, "broker_up": 1}.items()
        worker_process = site.spawn(*worker["command"][1:], until="is working")
        assert site.wait_until_scored(number)["evaluation"]["correct"] == 2
        wait_for(lambda: healthy("worker"), "the worker to report itself")
        assert (
            metrics().items()
            >= {"jobs_waiting": 0, "jobs_ended_totaldone": 2, "workers": 1, "items_done_total": 6}.items()
        )

        def logged(process):
            return [json.loads(line) for line in process.log.read_text().splitlines() if line.startswith("{")]

        wait_for(lambda: len(logged(worker_process)) > 1, "the worker's log")
        assert [(entry["task"], entry["state"]) for entry in logged(worker_process)] == [
            ("gold_run", "done"),
            ("evaluation", "done"),
        ]
        assert any(
            entry.items() >= {"level": "INFO", "method": "POST", "status": 202}.items()
            for entry in logged(web_process)
        )


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("PARIBUS_SECRET_KEY", "hunter2"),
        ("PARIBUS_URL", "https://example.org/leaderboard"),
        ("PARIBUS_WEB_PROCESSES", "0"),
        ("PARIBUS_LOG_FORMAT", "xml"),
        ("PARIBUS_EMAIL_FROM", "nobody"),
        ("PARIBUS_MYSQL_URL", "root:hunter2@localhost"),
    ],
)
def test_a_bad_setting_fails_at_start_up(name, value):
    process = run_paribus("serve", "--port", 0, env={name: value})
    assert process.returncode == 2
    assert process.stderr.count("\n") == 1
    assert name in process.stderr
    assert "hunter2" not in process.stderr
