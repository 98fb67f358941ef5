"""A small server on this machine, which answers as the Hub does."""

import hashlib
import json
import re
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote

from tests.support import SAMPLE

TINY = {path.name: path.read_bytes() for path in SAMPLE.iterdir()} | {
    "model.safetensors": b"",
    "code.py": b"",
}
HUGE = 20 * 2**30  # the size of every GGUF file; zeros follow its content


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        server, path = self.server, unquote(self.path)
        server.paths.append(path)
        status, headers, body = 200, {"X-Repo-Commit": "a" * 40}, b""
        if server.dropping and self.headers.get("Range"):
            time.sleep(server.dropping.pop())
            return
        if server.busy and self.headers.get("Range"):
            status = server.busy.pop()
        elif server.refusal == 403:
            status = 403
            headers = {"X-Error-Message": "This token lacks the read permission"}
        elif server.refusal or "/org/typo" in path:
            status, headers = (
                server.refusal or 401,
                {} if server.refusal == 429 else {"X-Error-Code": "RepoNotFound"},
            )
        elif "/old" in path:
            status, headers = 404, {"X-Error-Code": "RevisionNotFound"}
        elif path.startswith("/api/models/"):
            body = json.dumps(
                {"id": "org/tiny", "siblings": [{"rfilename": name} for name in server.files]}
            ).encode()
        elif failure := server.failing.get(path.rpartition("/")[2]):
            status, headers = failure, {}
        elif "/org/gated" in path:
            status, headers = 401, {"X-Error-Code": "GatedRepo"}
        else:
            body = server.files.get(re.sub(".*/resolve/(refs/pr/)?[^/]*/", "", path), b"")
        if status == 200 and server.sends_parts and (asked := self.headers.get("Range")):
            size = HUGE if path.endswith(".gguf") else len(body)
            first, last = (min(int(number), size - 1) for number in re.findall(r"\d+", asked))
            status, body = 206, body[first : last + 1].ljust(last + 1 - first, b"\0")
            headers["Content-Range"] = f"bytes {first}-{last}/{size}"
        length = HUGE if status == 200 and path.endswith(".gguf") else len(body)
        self.send_response(status)
        for name, value in {
            **headers,
            "ETag": hashlib.sha1(body).hexdigest(),
            "Content-Length": length,
        }.items():
            self.send_header(name, value)
        self.end_headers()
        if self.command == "GET":
            server.sent += len(body)
            self.wfile.write(body)

    do_HEAD = do_GET

    def log_message(self, *_):
        pass


class Mirror(ThreadingHTTPServer):
    def __init__(self, home):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.files = dict(TINY)
        self.paths = []
        self.sent = 0
        self.refusal = None
        self.failing = {}  # the status that it gives for each of these files
        self.sends_parts = True
        self.busy = []  # the statuses with which it answers the next range requests
        self.dropping = []  # the seconds after which it hangs up on the next range requests
        self.env = {
            "HF_ENDPOINT": f"http://127.0.0.1:{self.server_port}",
            "HF_HOME": str(home),
            "HF_HUB_CACHE": str(home / "hub"),
            "HF_HUB_OFFLINE": "0",
            "HF_TOKEN": "",
            "no_proxy": "127.0.0.1",
        }
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
