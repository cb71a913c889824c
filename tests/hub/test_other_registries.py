"""`check` against registries with other routes. Each stand-in is the hub behind what that registry's source has."""

import json
import re
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from hubs import record

#: Where its Confluent API begins, and what it answers to `/compatibility/subjects/S/versions`.
REGISTRIES = {
    "Karapace": ("", (404, "Not Found")),
    "Redpanda": ("", (404, {"message": "Not found", "code": 404})),
    "an old Confluent": ("", (405, {"error_code": 405, "message": "HTTP 405 Method Not Allowed"})),
    "Apicurio": ("/apis/ccompat/v7", None),
}


@contextmanager
def stand_in(hub, prefix, without_version):
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            path, body = self.path.removeprefix(prefix), self.rfile.read(int(self.headers["Content-Length"] or 0))
            if without_version and re.fullmatch(r"/compatibility/.*/versions(/latest)?(\?.*)?", path):
                status, body = without_version[0], json.dumps(without_version[1]).encode()
            else:
                answer = hub.ask(f"{self.command} {path}", body or None)
                status, body = answer.status, answer.body
            self.send_response(status)
            self.end_headers()
            self.wfile.write(body)

        def do_POST(self):
            self.do_GET()

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}{prefix}"
        finally:
            server.shutdown()


@pytest.mark.parametrize("name", REGISTRIES)
def test_a_break_of_an_earlier_version_counts_where_the_level_is_transitive(registry, subject, repo, name):
    def files(*fields):
        return {f"{subject}.avsc": json.dumps(record(("id", "long"), *fields), indent=1)}

    registry.register(subject, record(("id", "long"), ("note", "int", 0)))
    registry.register(subject, record(("id", "long")))
    with stand_in(registry, *REGISTRIES[name]) as url:
        repo.commit(files() | {"downwind.toml": f'[registry]\nurl = "{url}"\n'})
        assert repo.write(files(("note", "string", ""))).verdict() == []
        registry.ok(f"PUT /config/{subject}", {"compatibility": "BACKWARD_TRANSITIVE"})
        [finding] = repo.check()["findings"]
        assert finding["level"] == "error" and "`note`" in finding["message"]
        assert repo.write(files(("other", "string", ""))).verdict() == []
