"""A stand-in for an OpenAI-compatible endpoint, on loopback."""

import json
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

JUDGE = {"name": "stand-in", "labels": {"yes": 1, "no": 0}, "model": "m", "prompt": "Is it gold?"}


class StandIn(ThreadingHTTPServer):
    """It says yes to an answer that holds gold. `faults` spoil replies: a status, "hang", or content."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.requests, self.keys, self.faults, self.closing = [], set(), [], threading.Event()
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def close(self):
        self.closing.set()
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(request)
        self.server.keys.add(self.headers["Authorization"])
        data = json.loads(request["messages"][1]["content"])
        label = "yes" if data["gold"] in data["answer"] else "no"
        aspects = request["response_format"]["json_schema"]["schema"]["required"][1:]
        sound = json.dumps({"reasoning": f"I say {label}."} | dict.fromkeys(aspects, label))
        fault = self.server.faults.pop(0) if self.server.faults else sound
        if fault == "hang":
            self.server.closing.wait(30)
            return
        body = (
            fault
            if isinstance(fault, bytes)
            else json.dumps({"choices": [{"message": {"content": fault}}]}).encode()
        )
        with suppress(OSError):
            self.send_response(fault if isinstance(fault, int) else 200)
            self.end_headers()
            self.wfile.write(body)

    def log_message(self, *arguments):
        pass
