"""ClickHouse's own engine, from chdb, behind the few parts of its HTTP interface that a client uses.

Usage: python clickhouse_http.py FOLDER. It prints its port, and stops when its standard input is closed.
The user `ann` has the password `hunter2`, `viewer` is read-only, and `guest` may read only system tables.
"""

import base64
import re
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

import chdb

LOGINS = {"default": "", "ann": "hunter2", "viewer": "", "guest": ""}
OF_HTTP = ("query", "query_id", "database", "session_id", "wait_end_of_query", "client_protocol_version")


def answer(user, password, options, sql):
    if LOGINS.get(user) != password:
        raise RuntimeError(f"Code: 516. DB::Exception: {user}: Authentication failed. (AUTHENTICATION_FAILED)")
    if user == "guest" and re.search(r'from "', sql, re.IGNORECASE):
        raise RuntimeError("Code: 497. DB::Exception: guest: Not enough privileges. (ACCESS_DENIED)")
    session = chdb.connect(sys.argv[1])
    try:
        session.query(f"use `{options.get('database', 'default')}`")
        session.query("set session_timezone = 'Asia/Tokyo'" + ", readonly = 1" * (user == "viewer"))
        if settings := ", ".join(f"{key} = '{value}'" for key, value in options.items() if key not in OF_HTTP):
            session.query(f"set {settings}")
        found = re.fullmatch(r"(.*)\sFORMAT (\w+)\s*", sql, re.DOTALL)
        return session.query(*(found.groups() if found else (sql, "TabSeparated"))).bytes()
    finally:
        session.close()


class Handler(BaseHTTPRequestHandler):
    protocol_version, disable_nagle_algorithm = "HTTP/1.1", True

    def do_POST(self):
        options = dict(parse_qsl(urlsplit(self.path).query))
        sql = options.get("query", "") + self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        login = base64.b64decode(self.headers.get("Authorization", "").removeprefix("Basic ")).decode() or "default:"
        try:
            body, code = answer(*login.split(":", 1), options, sql), None
        except RuntimeError as error:
            body, code = str(error).encode(), re.search(r"Code: (\d+)", str(error))[1]
        self.send_response(500 if code else 200)
        self.send_header("Content-Length", str(len(body)))
        if code:
            self.send_header("X-ClickHouse-Exception-Code", code)
        self.end_headers()
        self.wfile.write(body)

    do_GET = do_POST

    def log_message(self, *_):
        pass


if __name__ == "__main__":
    engine = chdb.connect(sys.argv[1])
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    print(server.server_port, flush=True)
    sys.stdin.read()
