"""What the tests of `fix` and `rename` share."""

import subprocess

from support import place

TABLES = {
    "db/V1__tables.sql": """
        create table orders (id int primary key, user_id bigint not null, total int);
        create table payments (id int, user_id bigint, account_id bigint);
    """
}
RENAME = {"db/V2__rename.sql": "alter table orders rename column user_id to account_id;"}
SENDS = """
    import json
    from confluent_kafka import Producer

    def placed(order):
        event = {
            "id": order.id,
            "user_id": order.buyer,
        }
        Producer({}).produce("orders", json.dumps(event))
"""
LOADS = """
    import json
    import psycopg
    from confluent_kafka import Consumer

    def load(connection: psycopg.Connection):
        consumer = Consumer({})
        consumer.subscribe(["orders"])
        event = json.loads(consumer.poll().value())
        connection.execute("insert into events (payload) values (%s)", (json.dumps(event),))
"""
DJANGO = {
    "app/manage.py": "",
    "app/shop/__init__.py": "",
    "app/shop/migrations/__init__.py": "",
    "app/shop/models.py": """
        from django.db import models


        class Order(models.Model):
            user_id = models.BigIntegerField(unique=True)
            note = models.CharField(max_length=20)
    """,
    "app/shop/migrations/0001_initial.py": """
        from django.db import migrations, models


        class Migration(migrations.Migration):
            dependencies = []
            operations = [
                migrations.CreateModel(name="Order", fields=[
                    ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                    ("user_id", models.BigIntegerField(unique=True)),
                    ("note", models.CharField(max_length=20)),
                ]),
            ]
    """,
    "app/shop/views.py": """
        from shop.models import Order

        def place(user_id):
            order = Order.objects.create(user_id=user_id)
            return [one.user_id for one in Order.objects.filter(user_id__lte=order.user_id).order_by("-user_id")]
    """,
}


def git_apply(root, patch):
    done = subprocess.run(["git", "-C", root, "apply"], input=patch.encode(), capture_output=True, check=False)
    assert done.returncode == 0, done.stderr.decode() + patch


def made(repo, command="fix", *args):
    """Makes the edits, and gives each line that is left with its reason."""
    run = repo.run(command, *args, "--write", "--format", "json")
    assert run.code != 2, run.err
    assert run.code == (0 if run.json["ok"] else 1)
    return {place(one["at"]): one["reason"] for one in run.json["left"]}


def text(repo, path):
    return (repo.root / path).read_text()
