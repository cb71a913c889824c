"""What `rename` writes is run, by the real tools on a real PostgreSQL."""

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

import pytest
from downwind.demo import story

import peers
from fixing import DJANGO, made, text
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


DJANGO_RUNS = """
import sys, django
from django.conf import settings
from django.core.management import call_command
name, port, buyer = sys.argv[1:]
database = {"ENGINE": "django.db.backends.postgresql", "NAME": name, "HOST": "127.0.0.1", "PORT": port, "USER": "postgres"}
settings.configure(INSTALLED_APPS=["shop"], DATABASES={"default": database}, DEFAULT_AUTO_FIELD="django.db.models.BigAutoField")
django.setup()
call_command("migrate", verbosity=0)
call_command("makemigrations", check=True, dry_run=True, interactive=False, verbosity=0)
from shop.views import place
print(place(int(buyer)))
"""


def test_django_runs_every_step_and_finds_nothing_more(repo, postgres_server, postgres_url):
    pytest.importorskip("django", reason="django is not installed")
    where, placed = urlparse(postgres_url), []
    repo.commit(DJANGO | {".gitignore": "__pycache__"})

    def run(buyer):
        command = [sys.executable, "-B", "-c", DJANGO_RUNS, where.path[1:], str(where.port), str(buyer)]
        done = subprocess.run(command, cwd=repo.root / "app", capture_output=True, text=True, check=False)
        placed.insert(0, buyer)
        assert done.stdout == f"{placed}\n", done.stderr

    run(1)
    with postgres_server.connect(postgres_url) as db:
        for number, step in enumerate(("add", "move", "remove"), 1):
            assert made(repo, "rename", "Order.user_id", "account_id", "--step", step) == {} and repo.verdict() == []
            repo.commit()
            run(10 * number)
            if step != "remove":  # as the code from before would
                db.execute("insert into shop_order (user_id, note) values (%s, '')", [10 * number + 1])
                placed.insert(0, 10 * number + 1)
        assert made(repo, "rename", "Order.account_id", "buyer_id") == {}
        run(40)
        with pytest.raises(Exception, match="unique constraint"):
            db.execute("insert into shop_order (buyer_id, note) values (1, '')")


ALEMBIC = {
    "pyproject.toml": "",
    "models.py": """
        from sqlalchemy import Column, ForeignKey, Integer
        from sqlalchemy.orm import DeclarativeBase

        class Base(DeclarativeBase):
            pass

        class Order(Base):
            __tablename__ = "orders"
            id = Column(Integer, primary_key=True)
            user_id = Column(Integer, ForeignKey("orders.id"), server_default="1")
    """,
    "alembic/versions/a1_first.py": """
        import sqlalchemy as sa
        from alembic import op

        revision = "a1"
        down_revision = None

        def upgrade():
            op.create_table(
                "orders",
                sa.Column("id", sa.Integer, primary_key=True),
                sa.Column("user_id", sa.Integer, sa.ForeignKey("orders.id"), server_default="1"),
            )
            op.execute("create index on orders (id, user_id) where user_id > 0")
    """,
    "alembic/env.py": """
        from alembic import context

        context.configure(connection=context.config.attributes["connection"])
        context.run_migrations()
    """,
}


def test_alembic_runs_every_step_and_the_column_keeps_what_it_had(repo, postgres_url):
    command = pytest.importorskip("alembic.command", reason="alembic is not installed")
    import sqlalchemy
    from alembic.config import Config

    engine = sqlalchemy.create_engine(
        postgres_url.replace("postgresql:", "postgresql+psycopg:"), poolclass=sqlalchemy.NullPool
    )
    repo.commit(ALEMBIC | {".gitignore": "__pycache__"})

    def run(sql, migrate=command.upgrade, to="head"):
        with engine.begin() as connection:
            config = Config(attributes={"connection": connection})
            config.set_main_option("script_location", str(repo.root / "alembic"))
            migrate(config, to)
            return connection.exec_driver_sql(sql).fetchall()

    def step(*args):
        assert made(repo, "rename", *args) == {} and repo.verdict() == []
        repo.commit()

    run("insert into orders (id) values (1), (2) returning id")
    step("orders.user_id", "account_id", "--step", "add")
    assert run("update orders set user_id = 2 where id = 1 returning account_id") == [(2,)]
    assert run("select * from orders order by id", command.downgrade, "a1") == [(1, 2), (2, 1)]
    step("orders.user_id", "account_id", "--step", "move")
    assert run("update orders set account_id = null where id = 2 returning user_id") == [(None,)]
    step("orders.user_id", "account_id", "--step", "remove")
    step("orders.account_id", "buyer_id")
    assert run("insert into orders (id) values (3) returning buyer_id") == [(1,)]
    assert run("select count(*) from pg_indexes where indexdef ~ 'id, buyer_id.*buyer_id > 0'") == [(1,)]
    with pytest.raises(sqlalchemy.exc.IntegrityError, match="foreign key"):
        run("insert into orders (id, buyer_id) values (4, 99) returning id")
    assert "buyer_id = Column(" in text(repo, "models.py")
