"""The part of BigQuery's REST API that a query takes. sqlglot turns the SQL into DuckDB's, which runs it.

Results come in pages of three rows. A dry run is of 1 GB, or of 20 MB if the query has a lower bound on a time.
The table `secret` may not be read, and a query of `slow` passes its time limit.
"""

import json
import re
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

import duckdb
import sqlglot
from sqlglot import exp

PAGE = 3
TYPES = {
    "boolean": "BOOLEAN", "float": "FLOAT", "double": "FLOAT", "decimal": "NUMERIC", "varchar": "STRING", "date": "DATE",
    "time": "TIME", "timestamp": "DATETIME", "timestamp with time zone": "TIMESTAMP", "json": "JSON",
}  # fmt: skip


class Refusal(Exception):
    """A status, a reason and a message."""


def schema_of(name, kind):
    if kind.id == "list":
        return schema_of(name, kind.children[0][1]) | {"mode": "REPEATED"}
    if kind.id == "struct":
        return {"name": name, "type": "RECORD", "fields": [schema_of(*one) for one in kind.children]}
    return {"name": name, "type": TYPES.get(str(kind).lower().partition("(")[0], "INTEGER")}


def for_duckdb(node):
    """What sqlglot does not carry over."""
    if isinstance(node, exp.Bracket) and not node.expressions[0].is_number:
        return exp.Anonymous(this="lent_member", expressions=[node.this, node.expressions[0]])
    if isinstance(node, exp.JSONKeysAtDepth):
        return exp.Anonymous(this="json_keys", expressions=[node.this])
    if isinstance(node, exp.JSONExtractArray):
        return exp.Anonymous(this="json_extract", expressions=[node.this, exp.Literal.string("$[*]")])
    if isinstance(node, exp.DataType) and node.is_type("bigdecimal"):
        return exp.DataType.build("decimal(38, 18)")
    if isinstance(node, exp.Unnest) and (alias := node.args.get("alias")):
        # DuckDB would spread an item that is a struct over several columns.
        items = exp.Anonymous(this="unnest", expressions=node.expressions)
        return exp.select(exp.alias_(items, alias.columns[0].name)).subquery()
    return node


class BigQuery:
    def __init__(self):
        self.duck, self.jobs, self.lock = (
            duckdb.connect(config={"autoinstall_known_extensions": False}),
            {},
            threading.Lock(),
        )
        self.duck.execute("attach ':memory:' as shop; set TimeZone = 'UTC'")
        pointer = "'/' || replace(replace(k, '~', '~0'), '/', '~1')"
        self.duck.execute(f"create temporary macro lent_member(v, k) as json_extract(v, {pointer})")

    def answer(self, path, options, sent):
        match path.split("/")[4:]:
            case ["datasets"]:
                names = self.duck.sql("select distinct table_schema from information_schema.tables").fetchall()
                return {"datasets": [{"datasetReference": {"projectId": "shop", "datasetId": one}} for (one,) in names]}
            case ["datasets", dataset, "tables"]:
                listed = "select table_name from information_schema.tables where table_schema = ? order by 1"
                names, at = self.duck.execute(listed, [dataset]).fetchall(), int(options.get("pageToken", 0))
                if not names:
                    raise Refusal(404, "notFound", f"Not found: Dataset shop:{dataset}")
                page = {"tables": [self.reference(dataset, names[at][0])]}
                return page | ({"nextPageToken": str(at + 1)} if names[at + 1 :] else {})
            case ["datasets", dataset, "tables", table]:
                return self.reference(dataset, table) | self.schema(self.duck.sql(f'from shop."{dataset}"."{table}"'))
            case ["jobs"]:
                return self.run(sent)
            case ["jobs", job]:
                return self.jobs[job][0]
            case ["queries", job]:
                job, schema, rows = self.jobs[job]
                at = int(options.get("pageToken", 0))
                end = at + min(PAGE, int(options.get("maxResults", PAGE)))
                page = [{"f": [{"v": None if one is None else str(one)} for one in row]} for row in rows[at:end]]
                found = {"jobReference": job["jobReference"], "jobComplete": True, "totalRows": str(len(rows))}
                return found | schema | {"rows": page} | ({"pageToken": str(end)} if rows[end:] else {})
        raise Refusal(404, "notFound", path)

    def reference(self, dataset, table):
        return {"tableReference": {"projectId": "shop", "datasetId": dataset, "tableId": table}, "type": "TABLE"}

    def schema(self, found):
        return {"schema": {"fields": [schema_of(*one) for one in zip(found.columns, found.types, strict=True)]}}

    def run(self, job):
        settings = job["configuration"]["query"]
        sql = settings["query"]
        if "`secret`" in sql:
            raise Refusal(403, "accessDenied", "Access Denied: User does not have permission to query table secret")
        size = 2 * 10**7 if re.search(r">= CAST\('", sql, re.IGNORECASE) else 10**9
        job |= {"status": {"state": "DONE"}}
        job |= {"statistics": {"query": {"statementType": "SELECT", "totalBytesProcessed": str(size)}}}
        try:
            tree = sqlglot.parse_one(sql, read="bigquery")
            for node in reversed(list(tree.walk(bfs=False))):
                if (other := for_duckdb(node)) is not node:
                    node.replace(other)
            self.duck.execute(f'use shop."{settings.get("defaultDataset", {}).get("datasetId", "main")}"')
            found = self.duck.sql(tree.sql("duckdb", unsupported_level=sqlglot.ErrorLevel.IGNORE))
            if job["configuration"].get("dryRun"):
                return job
            assert size <= int(settings["maximumBytesBilled"])
            schema, rows = self.schema(found), found.fetchall()
        except (duckdb.Error, sqlglot.ParseError) as error:
            raise Refusal(400, "invalidQuery", str(error)) from None
        for at, one in enumerate(schema["schema"]["fields"]):
            one["name"] = f"f{at}_"
        if "`slow`" in sql and job["configuration"]["jobTimeoutMs"]:
            job["status"]["errorResult"] = {"reason": "stopped", "message": "Job timed out"}
            job["status"]["errors"] = [job["status"]["errorResult"]]
        self.jobs[job["jobReference"]["jobId"]] = job, schema, rows
        return job


@contextmanager
def serving():
    """The stand-in, with its `port`."""
    service = BigQuery()

    class Handler(BaseHTTPRequestHandler):
        protocol_version, disable_nagle_algorithm = "HTTP/1.1", True

        def do_GET(self):
            url, sent = urlsplit(self.path), self.rfile.read(int(self.headers.get("Content-Length", 0)))
            try:
                with service.lock:
                    status, found = (
                        200,
                        service.answer(url.path[1:], dict(parse_qsl(url.query)), json.loads(sent or "{}")),
                    )
            except Refusal as refusal:
                status, reason, message = refusal.args
                found = {
                    "error": {"code": status, "message": message, "errors": [{"reason": reason, "message": message}]}
                }
            body = json.dumps(found).encode()
            self.send_response(status)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        do_POST = do_GET

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        service.port = server.server_port
        try:
            yield service
        finally:
            server.shutdown()
