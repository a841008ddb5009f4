import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from support import repository


@pytest.fixture
def root(tmp_path):
    return repository(tmp_path / "vault", {})


@pytest.fixture
def server(monkeypatch):
    """Takes apprise's json:// notices on loopback. It refuses those sent to the paths in `down`."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            notice = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            if self.path not in http.down:
                http.got.append((self.path, notice["title"], notice["message"]))
            http.answering.wait()
            self.send_response(500 if self.path in http.down else 200)
            self.end_headers()

        def log_message(self, *_):
            pass

    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as http:
        http.got, http.down, http.answering = [], set(), threading.Event()
        http.url = f"json://127.0.0.1:{http.server_port}"
        http.answering.set()
        threading.Thread(target=http.serve_forever, args=(0.01,), daemon=True).start()
        yield http
        http.answering.set()
        http.shutdown()
