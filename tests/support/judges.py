"""A fake OpenAI-compatible judge, served on loopback, for tests of judged benchmarks."""

import json
import threading
import uuid
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, NamedTuple

JUDGE = {"name": "stand-in", "labels": {"yes": 1, "no": 0}, "model": "m", "prompt": "Is it gold?"}


class Request(NamedTuple):
    path: str
    headers: Any
    body: dict


class Reply(NamedTuple):
    body: Any
    status: int = 200
    headers: dict | None = None


def completion(content, finish_reason="stop", refusal=None, **fields):
    message = {"role": "assistant", "content": content, "refusal": refusal}
    return Reply({"choices": [{"message": message, "finish_reason": finish_reason}], **fields})


def error(status, message, code=None, headers=None):
    return Reply({"error": {"message": message, "code": code}}, status, headers)


def judgment_text(request):
    """Return the JSON that labels an answer "yes" if it contains the gold."""
    data, _ = json.JSONDecoder().raw_decode(request.body["messages"][1]["content"])
    label = "yes" if data["gold"] in data["answer"] else "no"
    aspects = request.body["response_format"]["json_schema"]["schema"]["required"][1:]
    return json.dumps({"reasoning": f"I say {label}."} | dict.fromkeys(aspects, label))


class FakeJudge(ThreadingHTTPServer):
    """A fake judge that labels an answer "yes" if it contains the gold.

    `service` turns a `Request` into a `Reply`, and may be one of those in `judge_services`.
    Each entry of `faults` replaces one reply. It is a `Reply`, an HTTP status, "hang", a whole body as bytes,
    or the text of the model's message.
    """

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        # A process remembers the rate limits of an address, and a later test may get the same port.
        self.url = f"http://127.0.0.1:{self.server_port}/{uuid.uuid4().hex}/v1"
        self.service = lambda request: completion(judgment_text(request))
        self.requests = []
        self.keys = set()
        self.faults = []
        self.closing = threading.Event()
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def close(self):
        self.closing.set()
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(body)
        self.server.keys.add(self.headers["Authorization"])
        if self.server.faults:
            reply = self.server.faults.pop(0)
        else:
            reply = self.server.service(Request(self.path, self.headers, body))
        if reply == "hang":
            self.server.closing.wait(30)
            return
        reply = _as_reply(reply)
        with suppress(OSError):
            self.send_response_only(reply.status)
            for name, value in (reply.headers or {}).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(reply.body if isinstance(reply.body, bytes) else json.dumps(reply.body).encode())

    def log_message(self, *arguments):
        pass


def _as_reply(fault):
    if isinstance(fault, Reply):
        return fault
    if isinstance(fault, int):
        return error(fault, "Something went wrong.")
    return Reply(fault) if isinstance(fault, bytes) else completion(fault)
