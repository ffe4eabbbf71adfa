"""Runs a real Paribus site on loopback through its own commands, for live tests and measurements."""

import http.client
import json
import os
import re
import signal
import socket
import sqlite3
import subprocess
from contextlib import closing, suppress
from pathlib import Path

import psycopg
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test.client import BOUNDARY, MULTIPART_CONTENT, encode_multipart

from paribus.scoring.results import Result
from paribus.zstd import zstd
from tests.support.processes import PARIBUS, descendants, is_running, run_paribus, wait_for


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class Site:
    """A site in its own folder, with the processes that were started for it and a client for its API."""

    def __init__(self, folder, env=None, command=PARIBUS, quiet=False):
        folder.mkdir(parents=True, exist_ok=True)
        self.folder = folder
        self.home = folder / "home"
        self.command = command
        self.env = {"PARIBUS_HOME": str(self.home)} | (env or {})
        self.port = None
        self.headers = {}
        self._quiet = quiet
        self._processes = []

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}"

    def run(self, *arguments):
        """Run a `paribus` command that must succeed, and return what it printed."""
        process = run_paribus(*arguments, env=self.env, command=self.command, cwd=self.folder)
        assert process.returncode == 0, process.stderr
        return process.stdout

    def add_user(self, name, *options):
        """Add a user, and return their password and their API token."""
        printed = self.run("add-user", name, *options)
        return re.search(r"Password: (\S+)", printed)[1], printed.splitlines()[-1]

    def spawn(self, *arguments, until, env=None):
        """Start a `paribus` command in the background, and return its process once it has printed `until`."""
        log = self.folder / f"process-{len(self._processes)}.log"
        with log.open("w") as output:
            process = subprocess.Popen(
                [*self.command, *map(str, arguments)],
                env=os.environ | self.env | (env or {}),
                cwd=self.folder,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
            )
        process.log = log
        self._processes.append(process)
        wait_for(lambda: re.search(until, log.read_text()) or process.poll() is not None, until)
        assert process.poll() is None, log.read_text()
        return process

    def serve(self, *options, command="serve", env=None):
        process = self.spawn(command, "--port", 0, *options, until="Ctrl-C stops", env=env)
        self.port = int(re.search(r"http://127.0.0.1:(\d+)", process.log.read_text())[1])
        return process

    def worker(self, host=None, **env):
        """Start a worker. With `host`, it has its own slots, and on PostgreSQL its own home too."""
        if host:
            setting = "PARIBUS_HOME" if "DATABASE_URL" in self.env else "PARIBUS_LOCK_DIR"
            env[setting] = str(self.folder / host)
        return self.spawn("worker", until="Ctrl-C stops", env=env)

    def query(self, sql):
        """Run SQL on the site's own database, and return the rows."""
        url = self.env.get("DATABASE_URL")
        connection = psycopg.connect(url) if url else sqlite3.connect(self.home / "site.sqlite", timeout=60)
        with closing(connection):
            return connection.execute(sql).fetchall()

    def results(self):
        """Return every stored result in order, each with its submission's id and its item's position."""
        blocks = self.query(
            "SELECT submission_id, data FROM submissions_resultblock AS block "
            "JOIN submissions_evaluation AS evaluation ON evaluation.id = evaluation_id ORDER BY block.id"
        )
        results = []
        for submission, data in blocks:
            positions, *lines = zstd.decompress(data).splitlines()
            for position, line in zip(json.loads(positions), lines, strict=True):
                results.append((submission, position, Result.from_json(json.loads(line))))
        return sorted(results, key=lambda stored: stored[:2])

    def close(self):
        """Stop the site's processes, and check that none is left behind."""
        running = [process for process in self._processes if process.poll() is None]
        children = [pid for process in running for pid in descendants(process.pid)]
        for pid in (*children, *(process.pid for process in running)):
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGCONT)
        for process in running:
            process.terminate()
        for process in self._processes:
            process.wait(60)
            if not self._quiet:
                print(process.log.read_text())
        wait_for(lambda: not any(map(is_running, children)), "the site's processes to end", 30)

    def request(self, method, path, body=None, headers=None):
        with closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=120)) as connection:
            connection.request(method, path, body, self.headers | (headers or {}))
            response = connection.getresponse()
            data = response.read()
        return response.status, json.loads(data) if "json" in response.headers["Content-Type"] else data

    def get(self, path):
        """Return the reply of an API route, which must succeed."""
        status, reply = self.request("GET", f"/api/v1{path}")
        assert status == 200, reply
        return reply

    def page(self, path):
        status, body = self.request("GET", path)
        assert status == 200, body
        return body

    def post_upload(self, token, slug, *, file=None, **fields):
        """Send an upload, and return the status and the reply. `file` is a path or a JSON value."""
        if isinstance(file, Path):
            fields["file"] = SimpleUploadedFile(file.name, file.read_bytes())
        elif file is not None:
            fields["file"] = SimpleUploadedFile("p.json", json.dumps(file).encode())
        headers = {"Content-Type": MULTIPART_CONTENT}
        if token:
            headers["Authorization"] = f"Bearer {token}"
        path = f"/api/v1/benchmarks/{slug}/submissions"
        return self.request("POST", path, encode_multipart(BOUNDARY, fields), headers)

    def upload(self, token, slug="shop", **fields):
        """Send an upload that must be accepted, and return its submission's id."""
        fields = {"system": "S", "revision": "v1", "track": "single-call"} | fields
        status, reply = self.post_upload(token, slug, **fields)
        assert status == 202, reply
        return reply["id"]

    def wait_until_scored(self, number, seconds=180):
        """Wait until a submission is neither queued nor running, and return its API reply."""

        def final_reply():
            status, reply = self.request("GET", f"/api/v1/submissions/{number}")
            if status == 200 and reply["status"] not in ("queued", "running"):
                return reply
            return None

        return wait_for(final_reply, f"submission {number} to be scored", seconds)
