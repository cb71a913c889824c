"""The hub's requests against a floor in the same run: the same server with a Starlette route that does nothing.

Usage: python benchmarks/hub_speed.py [STORE_URL]

Then 50 repositories of 2,000 fields each publish, and their joined graph is asked for one field's impact.
"""

import http.client
import json
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from statistics import median

FLOOR = """
import sys, uvicorn
from starlette.applications import Starlette
from starlette.responses import Response
from starlette.routing import Route
app = Starlette(routes=[Route("/", lambda request: Response("{}"))])
uvicorn.run(app, port=int(sys.argv[1]), log_level="error")
"""
Ask = Callable[..., bytes]


def client(port: int) -> Ask:
    connection = http.client.HTTPConnection("127.0.0.1", port)
    for _ in range(300):
        try:
            connection.connect()
            break
        except OSError:
            time.sleep(0.1)

    def ask(method: str, path: str, body: object = None) -> bytes:
        connection.request(method, path, json.dumps(body).encode() if body else None, {"Accept-Encoding": "gzip"})
        answer = connection.getresponse()
        content = answer.read()
        if answer.status != 200:
            sys.exit(f"{method} {path}: {content.decode()}")
        return content

    return ask


def milliseconds(work: Callable[[int], object], times: int) -> float:
    taken = []
    for turn in range(times):
        start = time.perf_counter()
        work(turn)
        taken.append(1000 * (time.perf_counter() - start))
    return median(taken)


def schema(number: int) -> dict[str, str]:
    fields = [{"name": f"f{n}", "type": "long", "default": 0} for n in (*range(20), 20 + number)]
    return {"schema": json.dumps({"type": "record", "name": "Order", "fields": fields})}


def facts(number: int) -> dict[str, object]:
    """100 tables of 20 columns, each a copy of a table in the repository before."""
    assets, edges = [], []
    for table in range(100):
        own, source, at = f"r{number}:public.t{number}_{table}", f"r{number}:public.t{number - 1}_{table}", ("a.sql", 1)
        assets.append(
            {"id": own, "kind": "table", "at": at, "fields": [{"name": f"c{n}", "at": at} for n in range(20)]}
        )
        if number:
            assets.append({"id": source, "kind": "table", "at": at, "open": True, "defined": False})
            edges += ({"source": (source, f"c{n}"), "target": (own, f"c{n}"), "at": at} for n in range(20))
    now = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
    return {"format": 1, "repo": f"r{number}", "published_at": now, "assets": assets, "edges": edges}


def measure(bare: Ask, hub: Ask) -> None:
    floor = milliseconds(lambda _: bare("GET", "/"), 1000)
    print(f"an empty route: {floor:.2f} ms")
    first = json.loads(hub("POST", "/subjects/s/versions", schema(0)))["id"]
    requests: dict[str, Callable[[int], object]] = {
        "a schema by its id": lambda _: hub("GET", f"/schemas/ids/{first}"),
        "registering a known schema": lambda _: hub("POST", "/subjects/s/versions", schema(0)),
        "registering a new version": lambda turn: hub("POST", "/subjects/s/versions", schema(turn + 1)),
    }
    for name, work in requests.items():
        took = milliseconds(work, 300)
        print(f"{name}: {took:.2f} ms, {took / floor:.1f} times that")
    files = [facts(number) for number in range(50)]
    texts = list(map(json.dumps, files))
    parse = milliseconds(lambda turn: json.loads(texts[turn]), 50)
    took = milliseconds(lambda turn: hub("PUT", f"/api/v1/repos/r{turn}/facts", files[turn]), 50)
    print(f"publishing 2,000 fields: {took:.0f} ms, {took / parse:.1f} times json.loads of them")
    for name, path in (("all facts", "facts"), ("impact", "impact?name=t0_0.c0")):
        cold, warm = (milliseconds(lambda _, path=path: hub("GET", f"/api/v1/{path}"), times) for times in (1, 5))
        print(
            f"{name} of 100,000 fields: {cold:.0f} ms after a write, "
            f"{cold / parse / 50:.1f} times json.loads; then {warm:.0f} ms"
        )


def main(store: str = "hub.sqlite") -> None:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with tempfile.TemporaryDirectory() as folder:
        serve = ["-m", "downwind", "serve", "--port", "0", "--format", "json", "-C", folder, "--store", store]
        bare = subprocess.Popen([sys.executable, "-c", FLOOR, str(port)])
        hub = subprocess.Popen([sys.executable, *serve], stdout=subprocess.PIPE)
        try:
            measure(client(port), client(int(json.loads(hub.stdout.readline())["url"].rpartition(":")[2])))
        finally:
            for process in (bare, hub):
                process.terminate()
                process.wait()


if __name__ == "__main__":
    main(*sys.argv[1:])
