"""What `rename` writes is run, by Django and by Alembic on a real PostgreSQL."""

import subprocess
import sys
from urllib.parse import urlparse

import pytest

from fixing import DJANGO, made, text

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
