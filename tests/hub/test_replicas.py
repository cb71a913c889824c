"""Many clients at once, and a hub that is killed."""

import http.client
import io
import itertools
import json
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

import hubs
import peers
from hubs import record

pytestmark = pytest.mark.slow

CLIENTS = 50


def test_fifty_clients_on_two_replicas(postgres_url, tmp_path):
    from fastavro import parse_schema, schemaless_reader, schemaless_writer  # an independent judge

    start = threading.Barrier(CLIENTS)
    with hubs.running(postgres_url, tmp_path) as one, hubs.running(postgres_url, tmp_path) as other:
        one.ok("PUT /config", {"compatibility": "FULL_TRANSITIVE"})
        one.register("orders", record())

        def client(number):
            # Any two can follow the first version, but of each pair that shares a field, only one may get in.
            field = (f"f{number // 2}", *(("int", 1) if number % 2 else ("string", "x")))
            hub = (one, other)[number % 2]
            start.wait()
            return hub.register("orders", record(field)), hub.register("same", record(("same", "int")))

        with ThreadPoolExecutor(CLIENTS) as pool:
            rivals, sames = zip(*pool.map(client, range(CLIENTS)), strict=True)
        assert [sorted(answer.status for answer in rivals[n : n + 2]) for n in range(0, CLIENTS, 2)] == [
            [200, 409]
        ] * 25
        won = sorted((answer.json["version"], answer.json["schema"]) for answer in rivals if answer.status == 200)
        assert [version for version, _ in won] == list(range(2, 27))
        assert other.ok("GET /subjects/orders/versions") == list(range(1, 27))
        assert won == [(n, other.ok(f"GET /subjects/orders/versions/{n}")["schema"]) for n in range(2, 27)]
        assert len({(answer.json["id"], answer.json["version"]) for answer in sames}) == 1
    for writer, reader in itertools.permutations([parse_schema(json.loads(text)) for _, text in won], 2):
        schemaless_writer(data := io.BytesIO(), writer, {})
        assert schemaless_reader(io.BytesIO(data.getvalue()), writer, reader)


def test_all_that_was_acknowledged_survives_kill_9(store_location, tmp_path):
    acknowledged, enough = [], threading.Event()

    def client(number):
        repo = f"repo{number}"
        try:
            for turn in itertools.count():
                added = hub.register(f"s{number}", record((f"f{number}_{turn}", "int", 0))).json
                acknowledged.append((f"/subjects/s{number}/versions/{added['version']}", added))
                facts = {"format": 1, "repo": f"{repo}-{turn}", "published_at": "2024-01-01T00:00:00Z"}
                hub.ok(f"PUT /api/v1/repos/{repo}-{turn}/facts", facts)
                acknowledged.append((f"/api/v1/repos/{repo}-{turn}/facts", facts))
                if len(acknowledged) > 120:
                    enough.set()
        except (OSError, http.client.HTTPException):
            return

    with hubs.running(store_location, tmp_path) as hub, ThreadPoolExecutor(8) as pool:
        clients = [pool.submit(client, number) for number in range(8)]
        reached = enough.wait(60)
        hub.process.kill()
        assert [one.result() for one in clients] == [None] * 8 and reached
    with hubs.running(store_location, tmp_path) as hub:
        assert [(path, hub.ok(f"GET {path}")) for path, _ in acknowledged] == acknowledged
        kept = len(hub.ok("GET /schemas")) + len(hub.ok("GET /api/v1/repos")["repos"])
        assert len(hub.ok("GET /api/v1/log?limit=1000")["writes"]) == kept


def test_health_follows_the_store(tmp_path):
    with peers.postgres_server() as server, hubs.running(server.url, tmp_path) as hub:
        assert hub.ok("GET /health")["status"] == "ok"
        server.stop()
        assert (hub.ask("GET /health").status, hub.ask("GET /subjects").code) == (503, 50001)
        server.start()
        assert hub.ok("GET /subjects") == []
        hub.process.terminate()
        hub.process.join(30)
        assert hub.process.exitcode == 0
