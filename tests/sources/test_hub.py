"""The Hub client runs for real, against a small server on this machine."""

import hashlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

import vocabdump
from tests.support import SAMPLE, process

FILES = {path.name: path.read_bytes() for path in SAMPLE.iterdir()} | {"model.safetensors": b"", "code.py": b""}
COMMIT = "a" * 40


class Mirror(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.paths.append(self.path)
        status, headers, body = 200, {"X-Repo-Commit": COMMIT}, b""
        if "/org/typo" in self.path:
            status, headers = 401, {"X-Error-Code": "RepoNotFound"}
        elif "/old" in self.path:
            status, headers = 404, {"X-Error-Code": "RevisionNotFound"}
        elif self.path.startswith("/api/models/"):
            body = json.dumps({"id": "org/tiny", "siblings": [{"rfilename": name} for name in FILES]}).encode()
        elif "/org/gated" in self.path:
            status, headers = 401, {"X-Error-Code": "GatedRepo"}
        else:
            body = FILES.get(self.path.rpartition("/")[2], b"")
        self.send_response(status)
        for name, value in {**headers, "ETag": hashlib.sha1(body).hexdigest(), "Content-Length": len(body)}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body if self.command == "GET" else b"")

    do_HEAD = do_GET

    def log_message(self, *_):
        pass


@pytest.fixture
def mirror(tmp_path):
    with ThreadingHTTPServer(("127.0.0.1", 0), Mirror) as server:
        server.paths = []
        server.env = {
            "HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}",
            "HF_HOME": str(tmp_path),
            "HF_HUB_CACHE": str(tmp_path / "hub"),
            "HF_HUB_OFFLINE": "0",
            "HF_TOKEN": "",
            "no_proxy": "127.0.0.1",
        }
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def test_only_tokenizer_files_are_fetched_and_the_cache_serves_offline(mirror, cli):
    online = process("dump", "org/tiny", "-f", "json", env=mirror.env)
    assert online.data == cli("dump", SAMPLE, "-f", "json").data
    assert len(online.err.splitlines()) == 1
    fetched = {path.rpartition("/")[2] for path in mirror.paths if "/resolve/" in path}
    assert fetched == {path.name for path in SAMPLE.iterdir()}
    offline = process("dump", "org/tiny", "-f", "json", env=mirror.env | {"HF_HUB_OFFLINE": "1"})
    assert offline.data == online.data


@pytest.mark.parametrize(
    ("arguments", "env", "cause"),
    [
        (["org/typo"], {}, "no such model"),
        (["org/gated"], {}, "is gated"),
        (["org/tiny", "--revision", "old"], {}, "no revision 'old'"),
        (["org/tiny"], {"HF_HUB_OFFLINE": "1"}, "not in the Hub cache"),
    ],
)
def test_a_refusal_is_one_line(mirror, arguments, env, cause):
    process("dump", *arguments, env=mirror.env | env).assert_error(arguments[0], cause)


def test_an_unreachable_hub_is_one_line(mirror):
    mirror.shutdown()
    mirror.server_close()
    process("dump", "org/tiny", env=mirror.env).assert_error("cannot be reached", "HF_ENDPOINT")


def test_gpt2_from_the_hub(hub_gpt2):
    vocab = vocabdump.load(hub_gpt2)
    assert (len(vocab), vocab[30266].bytes, vocab[50256].special) == (50257, b"\xe6\x9d", True)
