"""An HTTP server that collects what is posted to it."""

import json
from dataclasses import dataclass
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

from fleet_pipeline_tests.services.process import HOST


@dataclass(frozen=True)
class Received:
    path: str
    headers: Message
    body: bytes

    def json(self):
        return json.loads(self.body)


class WebhookReceiver:
    """`requests` holds every POST. Set `status` to have them refused."""

    def __init__(self):
        self.requests = []
        self.status = 200

    def __enter__(self):
        receiver = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                receiver.requests.append(Received(self.path, self.headers, body))
                self.send_response(receiver.status)
                self.send_header("Content-Length", "0")
                self.end_headers()

            def do_GET(self):
                self.send_response(receiver.status)
                self.end_headers()
                self.wfile.write(b"<p>This address takes a POST.")

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer((HOST, 0), Handler)
        self.port = self._server.server_port
        self.url = f"http://{HOST}:{self.port}/hook"
        Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()
