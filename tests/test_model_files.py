"""What fetching a model asks of the hub, and what it tells it."""

import os
import re
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from palace.formats.settings import Search

FETCH = """import pathlib, sys
from palace.wakeup.search.model.files import obtain_model
obtain_model(sys.argv[1], pathlib.Path())"""


def fetch(tmp_path, status, **env):
    """The path and authorization of each request to a hub that answers `status`, and what the fetch printed."""
    requests = []

    class Hub(BaseHTTPRequestHandler):
        def do_HEAD(self):
            requests.append((self.path, self.headers["Authorization"]))
            self.send_response(status)
            for header in (("ETag", f'"{len(self.path)}"'), ("X-Repo-Commit", "0" * 40), ("Content-Length", "1")):
                self.send_header(*header)
            self.end_headers()

        def do_GET(self):
            self.do_HEAD()
            self.wfile.write(b"x")

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        env |= {"HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}", "NO_PROXY": "127.0.0.1", "HF_HUB_OFFLINE": "0"}
        env |= {"XDG_CACHE_HOME": str(tmp_path / "cache"), "HF_HOME": str(tmp_path / "hub"), "HF_TOKEN": "unasked"}
        command = [sys.executable, "-c", FETCH, Search().model]
        done = subprocess.run(command, env=os.environ | env, capture_output=True, text=True, cwd=tmp_path)
        server.shutdown()
    return requests, done.stderr


@pytest.mark.parametrize(("env", "sent"), [({}, None), ({"PALACE_HF_TOKEN": "asked"}, "Bearer asked")])
def test_the_default_model_is_pinned_and_a_token_is_sent_only_when_asked(tmp_path, env, sent):
    requests, said = fetch(tmp_path, 200, **env)
    files = [(path, token) for path, token in requests if "/resolve/" in path]
    assert "Error" not in said
    assert {token for _, token in files} == {sent} and {token for _, token in requests} <= {sent, None}
    assert all(re.search("/resolve/[0-9a-f]{40}/", path) for path, _ in files)


@pytest.mark.parametrize(("status", "cause"), [(401, "HTTP 401"), (403, "HTTP 403"), (404, "no ONNX weights")])
def test_a_refusal_is_told_from_a_missing_file(tmp_path, status, cause):
    assert cause in fetch(tmp_path, status)[1].splitlines()[-1]
