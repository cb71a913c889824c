"""fakesnow's server, with what it lacks: a password, EXPLAIN, a time limit, and some functions of VARIANT.

It prints its port, and stops when its standard input is closed. The password is `hunter2`.
A plan is of 1 GB, or of 1 MB if the query has a lower bound on a time.
"""

import gzip
import importlib
import json
import logging
import re
import socket
import sys
import threading

import uvicorn
from starlette.requests import Request
from starlette.responses import JSONResponse

server = importlib.import_module("fakesnow.server")
DUCK = server.shared_fs.duck_conn
DUCK.execute("set global autoinstall_known_extensions = false")
LIMITS = {}
# DuckDB has no VARIANT that is also a list, so each of these is a macro over JSON.
MACROS = {
    "get(v, k)": "case when typeof(k) = 'VARCHAR' then json_extract(v, '/' || replace(replace(k::text, '~', '~0'), '/', '~1')) "
    "else json_extract(to_json(v), '/' || k::text) end",
    "as_array(v)": "json_extract(v, '$[*]')",
    "object_keys(v)": "list_transform(json_keys(v), lambda k: to_json(k))",
    "to_json(v)": "cast(v as json)::text",
    "array_size(v)": "len(v)",
    "array_compact(v)": "list_filter(v, lambda k: k::text <> 'null')",
    "array_distinct(v)": "list_distinct(v)",
    "to_varchar(v)": "json_extract_string(v, '$')",
}
DUCK.execute("; ".join(f"create macro memory.main.lent_{head} as {body}" for head, body in MACROS.items()))


def failure(code, message):
    return JSONResponse({"data": {"errorCode": code}, "code": code, "message": message, "success": False})


def lent(sql):
    names = "|".join(head.partition("(")[0] for head in MACROS)
    return re.sub(rf"(?i)\b({names})\(", r"memory.main.lent_\1(", sql)


async def app(scope, receive, send):
    request = Request(scope, receive)
    body = await request.body()
    sent = json.loads(gzip.decompress(body)) if request.headers.get("Content-Encoding") == "gzip" else {}
    sql = sent.get("sqlText", "")
    if scope["path"].endswith("login-request"):
        assert sent["data"]["CLIENT_ENVIRONMENT"].get("PLATFORM") in (None, [], ["disabled"])
        if sent["data"].get("PASSWORD") != "hunter2":
            return await failure("390100", "Incorrect username or password was specified.")(scope, receive, send)
        LIMITS["seconds"] = sent["data"]["SESSION_PARAMETERS"].get("STATEMENT_TIMEOUT_IN_SECONDS")
    elif sql.startswith("explain using tabular"):
        size = 10**6 if re.search(r">= CAST\('", sql, re.IGNORECASE) else 10**9
        sent["sqlText"] = f'select {size} as "bytesAssigned"'
    elif "SLOW" in sql and "information_schema" not in sql.lower() and LIMITS["seconds"] == 1:
        return await failure("000630", "Statement reached its statement or warehouse timeout")(scope, receive, send)
    elif sql:
        sent["sqlText"] = lent(sql)

    async def again():
        return {"type": "http.request", "body": gzip.compress(json.dumps(sent).encode()) if sent else body}

    if not sql:
        return await server.app(scope, again, send)
    # fakesnow answers a fault of its own with a status that the client takes for a passing one.
    response = await server.query_request(Request(scope, again))
    return await (failure("009999", "fakesnow failed") if response.status_code == 500 else response)(
        scope, receive, send
    )


if __name__ == "__main__":
    listener = socket.create_server(("127.0.0.1", 0))
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    runner = uvicorn.Server(uvicorn.Config(app, log_level="error", lifespan="off"))
    server.logger.setLevel(logging.ERROR)
    threading.Thread(target=runner.run, args=[[listener]], daemon=True).start()
    print(listener.getsockname()[1], flush=True)
    sys.stdin.read()
