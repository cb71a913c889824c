"""The demo's rename, step by step, with dbt on a real PostgreSQL. `make test-renames` runs it."""

import json
import os
import runpy
import shutil
import subprocess
import sys
from datetime import UTC, datetime
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import MagicMock
from urllib.parse import urlparse

from downwind.demo import story

import peers
from fixing import made, text
from support import Repo

# One process serves every run, since dbt takes seconds to start.
DBT = """
import sys
from dbt.cli.main import dbtRunner
for _ in sys.stdin:
    done = dbtRunner().invoke(["--quiet", "run", "--no-partial-parse"])
    print("built" if done.success else done, flush=True)
"""
SPINE = "select generate_series('2030-01-01'::date, '2030-01-02', '1 day')::date as date_day"


def test_the_demos_revenue_never_changes(tmp_path, postgres_server, postgres_url, monkeypatch):
    repo, db = Repo(story.build(tmp_path, "shop")), postgres_server.connect(postgres_url)
    shutil.copyfile(Path(story.__file__).parent / "checkout_completed.yaml", repo.root / "checkout/event.odcs.yaml")
    repo.commit({"warehouse/models/metricflow_time_spine.sql": SPINE, ".gitignore": "__pycache__"})
    where = urlparse(postgres_url)
    login = {
        "type": "postgres",
        "host": where.hostname,
        "port": where.port,
        "user": "postgres",
        "password": "",
        "dbname": where.path[1:],
        "schema": "analytics",
    }
    (tmp_path / "profiles.yml").write_text(json.dumps({"warehouse": {"target": "prod", "outputs": {"prod": login}}}))
    settings = {f"DBT_{name}": str(tmp_path) for name in ("PROFILES_DIR", "LOG_PATH", "TARGET_PATH")} | {
        "DO_NOT_TRACK": "1",
        "DBT_SEND_ANONYMOUS_USAGE_STATS": "false",
    }
    python, migrated = Path(peers.needs_dbt()).with_name("python"), set()
    db.execute("create schema raw")

    def producer():
        """The checkout's own code as it is now. The loader stores what it publishes."""
        bus = MagicMock(
            publish=lambda _topic, event: db.execute(
                "insert into raw.checkouts (payload) values (%s)", [json.dumps(event)]
            )
        )
        monkeypatch.setitem(sys.modules, "checkout.bus", bus)
        send = runpy.run_path(str(repo.root / "checkout/checkout/events.py"))["checkout_completed"]
        return lambda buyer, cents: send(
            SimpleNamespace(id=buyer, account_id=buyer, total_cents=cents, channel="ads", paid_at=datetime.now(UTC))
        )

    def deploy(dbt):
        """Gives the buyers and the revenue."""
        for path in sorted(set((repo.root / "loader/migrations").iterdir()) - migrated):
            db.execute(path.read_text())
            migrated.add(path)
        print(file=dbt.stdin, flush=True)
        assert (said := dbt.stdout.readline()) == "built\n", said + dbt.stdout.readline()
        db.execute(text(repo, "finance/nightly_reconciliation.sql").replace("{{ ds }}", "2030-03-01"))
        return revenue()

    def revenue():
        return db.execute("select sum(buyers), sum(revenue) from analytics.revenue_by_channel").fetchone()

    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with (
        db,
        subprocess.Popen([python, "-c", DBT], cwd=repo.root / "warehouse", env=os.environ | settings, **pipes) as dbt,
    ):
        deploy(dbt)
        first = producer()
        first(1, 1000)
        for number, (step, day) in enumerate((("add", 1), ("move", 2), ("remove", 15)), 1):
            monkeypatch.setenv("DOWNWIND_NOW", f"2030-03-{day:02}T10:00:00Z")
            before = revenue()
            assert made(repo, "rename", "checkout.completed.user_id", "account_id", "--step", step) == {}
            assert repo.verdict() == []
            assert deploy(dbt) == before == (2 * number - 1, 10 * (2 * number - 1))
            # Code from before the rename runs beside the new.
            first(10 + number, 1000)
            producer()(20 + number, 1000)
            repo.commit()
        assert revenue() == (7, 70)
        assert db.execute(
            "select payload ? 'user_id' from raw.checkouts where payload->>'order_id' = '23'"
        ).fetchone() == (False,)
