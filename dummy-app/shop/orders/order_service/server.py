"""The HTTP front. One request at a time, so one SQLite connection is enough."""

import json
import logging
from http.server import BaseHTTPRequestHandler, HTTPServer

from .api import dispatch

MAX_BODY_BYTES = 64 * 1024

log = logging.getLogger(__name__)


def make_server(service, port):
    class Handler(BaseHTTPRequestHandler):
        timeout = 5

        def respond(self):
            length = self.headers.get("Content-Length", "0")
            if not length.isdecimal() or int(length) > MAX_BODY_BYTES:
                self.send_json(400, {"error": "bad Content-Length"})
                return
            body = self.rfile.read(int(length))
            try:
                status, value = dispatch(service, self.command, self.path, body)
            except Exception:
                log.exception("%s %s failed", self.command, self.path)
                status, value = 500, {"error": "internal error"}
            self.send_json(status, value)

        do_GET = do_POST = respond

        def send_json(self, status, value):
            payload = json.dumps(value).encode()
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(payload)))
            self.end_headers()
            self.wfile.write(payload)

    return HTTPServer(("127.0.0.1", port), Handler)
