"""Mail, S3 and Redis as real servers on loopback, and a broker that keeps failing."""

import http.client
import json
import queue
import re
import subprocess
from contextlib import closing

import pytest
from aiosmtpd.controller import Controller
from aiosmtpd.handlers import Message

from tests.support.needs import program
from tests.support.processes import wait_for
from tests.support.servers import S3, Server
from tests.support.sites import free_port

SIGN_UP = """
from django.test import Client
password = "a password of some length"
fields = {"username": "new", "email": "new@example.org", "password1": password, "password2": password}
print(Client(headers={"Host": "localhost"}).post("/accounts/signup/", fields).status_code)
"""
READ_FROM_STORAGE = """
import json, re
from apps.benchmarks.models import StoredFile
from apps.benchmarks.storage import check_available, open_stored
def memory(name):
    return 1024 * int(re.search(name + r":\\s+(\\d+)", open("/proc/self/status").read())[1])
stored = StoredFile.objects.get()
check_available(stored)
before = memory("VmRSS")
with open_stored(stored) as file:
    size = sum(map(len, file.chunks()))
print(json.dumps([size, memory("VmHWM") - before]))
"""


def in_site(site, code):
    """Run Python in a process with the site's settings, and return the last line that it prints."""
    return site.run("manage", "shell", "--command", code).strip().rpartition("\n")[2]


class Inbox(Message):
    def __init__(self):
        super().__init__()
        self.messages = queue.Queue()

    def handle_message(self, message):
        self.messages.put(message)


def test_the_supervisor_sends_a_sign_ups_email_when_the_mail_server_is_back(site):
    inbox = Inbox()
    smtp = Controller(inbox, hostname="127.0.0.1", port=free_port())
    site.env["EMAIL_URL"] = f"smtp://127.0.0.1:{smtp.port}"
    server = site.serve("--no-worker")
    assert in_site(site, SIGN_UP) == "302"
    wait_for(lambda: "Email waits" in server.log.read_text(), "the first attempt")
    smtp.start()
    try:
        assert inbox.messages.get(timeout=90)["To"] == "new@example.org"
    finally:
        smtp.stop()
    wait_for(lambda: site.query("SELECT count(*) FROM mail_queuedemail") == [(0,)], "it to be deleted")


def test_reading_600_mb_from_s3_adds_under_100_mb_of_memory(site):
    large = site.folder / "large"
    with large.open("wb") as file:
        file.truncate(600_000_000)
    with closing(S3()) as s3:
        with closing(http.client.HTTPConnection("127.0.0.1", s3.port)) as connection:
            connection.request("PUT", "/bucket")
            assert connection.getresponse().status == 200
        site.env |= s3.env | {"PARIBUS_FILES": "s3://bucket/paribus"}
        site.run("manage", "createcachetable")
        in_site(
            site,
            "from pathlib import Path; from apps.benchmarks.storage import store_path; "
            "store_path(Path('large'))",
        )
        size, added_memory = json.loads(in_site(site, READ_FROM_STORAGE))
    print(f"Reading added {added_memory / 1e6:.0f} MB.")
    assert size == 600_000_000
    assert added_memory < 100_000_000


@pytest.mark.parametrize(
    ("certified_name", "query", "is_up"),
    [
        ("IP:127.0.0.1", "", False),
        ("IP:127.0.0.1", "?ssl_ca_certs=certificate.pem", True),
        ("DNS:another.invalid", "?ssl_ca_certs=certificate.pem", False),
        ("DNS:another.invalid", "?ssl_cert_reqs=none", True),
    ],
)
def test_a_redis_certificate_is_verified(site, certified_name, query, is_up):
    create = "req -x509 -newkey rsa:2048 -nodes -subj /CN=test -keyout key.pem -out certificate.pem -addext"
    command = [program("openssl"), *create.split(), f"subjectAltName={certified_name}"]
    subprocess.run(command, cwd=site.folder, check=True, capture_output=True)
    port = free_port()
    options = f"--bind 127.0.0.1 --port 0 --tls-port {port} --tls-auth-clients no"
    files = "--tls-cert-file certificate.pem --tls-key-file key.pem"
    with closing(Server([program("redis-server"), *options.split(), *files.split()], port, cwd=site.folder)):
        site.env["REDIS_URL"] = f"rediss://127.0.0.1:{port}/0{query}"
        printed = in_site(site, "from apps.jobs.wakeups import broker_is_up; print(broker_is_up())")
    assert printed == str(is_up)


def test_a_worker_backs_off_from_a_broker_that_keeps_failing(site):
    # A folder in the file's place fails every connection, as a full disk does.
    (site.home / "broker.sqlite").mkdir()
    worker = site.worker()
    repeat = wait_for(lambda: re.search(r"celery.*and (\d+) more", worker.log.read_text()), "ten seconds")
    assert int(repeat[1]) <= 4
    assert worker.log.read_text().count("Connection to broker lost") == 2
    assert "started again" not in worker.log.read_text()
