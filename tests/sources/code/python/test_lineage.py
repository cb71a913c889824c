"""Each idiom, from the line that makes a field to the line that takes it."""

import json
import textwrap

import pytest

SEND = "from kafka import KafkaProducer\nimport json, os\nproducer = KafkaProducer()\n"
ORDERS = "create table orders (id int, user_id int, total int);\ncreate table users (id int, email text);"


def fields(repo, code, **others):
    repo.write({"app.py": SEND + textwrap.dedent(code), **others})
    return {name: sorted(found) for name, found in repo.fields().items() if found}


@pytest.mark.parametrize(
    ("code", "keys"),
    [
        ("p = {'a': 1}\np.update(b=2)\np |= {'c': 3}\ndel p['a']", "b c"),
        ("p = {}\nfor k in ('a', 'b'):\n    p[f'{k}_id'] = 1", "a_id b_id"),
        ("p = {k: v for k, v in dict(a=1, b=2).items() if k != 'a'}", "b"),
        ("p = {'a': 1}\nif os.x:\n    p['b'] = p.pop('a')\nelse:\n    p['b'] = {'c': p.pop('a')}", "b b.c"),
        ("import dataclasses as d\n@d.dataclass\nclass E:\n    a: int\n    b: int = 0\np = d.asdict(E(1))", "a b"),
        ("import attrs\n@attrs.define\nclass E:\n    a: int\np = attrs.asdict(E(1))", "a"),
        ("import typing\nclass E(typing.TypedDict):\n    a: int\np = E(a=1)", "a"),
        ("import msgspec\nclass E(msgspec.Struct, rename='camel'):\n    a_b: int\np = msgspec.json.encode(E(1))", "aB"),
        (
            "import pydantic as y\nclass E(y.BaseModel):\n"
            "    model_config = y.ConfigDict(alias_generator=y.alias_generators.to_camel)\n"
            "    a_b: int\n    c: int\np = E(aB=1, c=2).model_dump(by_alias=True, exclude={'c'})",
            "aB",
        ),
        ("import pydantic as y\nclass E(y.BaseModel):\n    a: int = y.Field(alias='x')\np = E(x=1).model_dump()", "a"),
        ("def f(n):\n    return f(n) if n else {'a': 1}\np = f(os.x)", "a"),
        ("type A[T] = list[T]\ndef f[T](x: T): return {'a': x}\np = f(1)", "a"),
    ],
)
def test_shapes(repo, code, keys):
    assert fields(repo, code + "\nproducer.send('t', json.dumps(p))") == {"t": keys.split()}


@pytest.mark.parametrize(
    ("code", "others"),
    [
        ("import enum\nclass T(enum.Enum):\n    A = 'shop.orders'\nt = T.A.value", {}),
        ("t = '%s.{}'.format('orders') % 'shop'", {}),
        ("t = os.environ['TOPIC']", {".env.example": "TOPIC=shop.orders\n"}),
        ("from django.conf import settings\nt = settings.TOPIC", {"web/settings.py": "TOPIC = 'shop.orders'"}),
        ("import pydantic_settings as s\nclass S(s.BaseSettings):\n    t: str = 'shop.orders'\nt = S().t", {}),
        ("import yaml\nt = yaml.safe_load(open('app.yml'))['topic']", {"app.yml": "topic: shop.orders"}),
        ("from names import t", {"names/__init__.py": "from .all import *", "names/all.py": "t = 'shop.orders'"}),
    ],
)
def test_names(repo, code, others):
    assert fields(repo, code + "\nproducer.send(t, {'a': 1})", **others) == {"shop.orders": ["a"]}


@pytest.mark.parametrize(
    ("code", "asset", "field"),
    [
        ("import boto3\nboto3.client('sns').publish(TopicArn='arn:aws:sns:r:1:t', Message=P)", "sns:t", "a"),
        ("import boto3\nboto3.client('kinesis').put_records(StreamName='t', Records=[{'Data': P}])", "kinesis:t", "a"),
        (
            "from google.cloud import pubsub_v1\nc = pubsub_v1.PublisherClient()\nc.publish(c.topic_path('p', 't'), P)",
            "pubsub:t",
            "a",
        ),
        ("import analytics\nanalytics.track('u', 'Order Paid', P)", "segment:order_paid", "a"),
        ("import posthog\nposthog.capture('paid', distinct_id='u', properties=P)", "posthog:events", "properties.a"),
        (
            "import amplitude as m\nm.Amplitude('').track(m.BaseEvent('paid', event_properties=P))",
            "amplitude:events",
            "event_properties.a",
        ),
    ],
)
def test_senders(repo, code, asset, field):
    repo.write({"app.py": "P = {'a': 1}\n" + code})
    assert field in [f["name"] for one in repo.scan()["assets"] if one["id"] == asset for f in one["fields"]]


def test_a_subclass_takes_a_message_through_a_model_into_a_table(repo):
    base = """
        import json
        from confluent_kafka import Consumer
        class Worker:
            topic = None
            def __init__(self):
                self.consumer = Consumer({})
                self.consumer.subscribe([self.topic])
            def run(self):
                while True:
                    message = self.consumer.poll(1)
                    if message is None or message.error():
                        continue
                    self.handle(json.loads(message.value().decode()))
    """
    sink = """
        import psycopg2
        from pydantic import BaseModel, Field
        from base import Worker
        class Paid(BaseModel):
            user: int = Field(alias="userId")
            cents: int
        class Sink(Worker):
            topic = "paid"
            def handle(self, body):
                paid = Paid(**body)
                with psycopg2.connect().cursor() as cursor:
                    cursor.execute("insert into orders (user_id, total) values (%s, %s)", (paid.user, paid.cents / 100))
    """
    repo.write({"base.py": base, "sink.py": sink, "schema.sql": ORDERS})
    assert repo.edges() == {"paid.userId > orders.user_id", "paid.cents > orders.total"}
    assert repo.scan()["blind_spots"] == []


@pytest.mark.parametrize(
    "code",
    [
        "import pandas as pd\no, u = pd.read_sql('select * from orders', c), pd.read_sql_table('users', c)\n"
        "j = o.merge(u, left_on='user_id', right_on='id').rename(columns={'total': 'paid'})\n"
        "j[j.paid > 0][['email', 'paid']].to_sql('out', c)",
        "import polars as pl\nj = pl.read_database('select email, total from orders o join users using (id)', c)\n"
        "j.select('email', (pl.col('total') * 2).alias('paid')).write_database('out', c)",
        "spark.table('orders').join(spark.table('users'), 'id').createOrReplaceTempView('j')\n"
        "spark.sql('select email, total from j').withColumnRenamed('total', 'paid').write.saveAsTable('out')",
        "import pandas as pd\ndef extract():\n    return pd.read_sql('select * from orders join users using (id)', c)\n"
        "def load(df, table):\n    df.to_sql(table, c)\n"
        "def main():\n    df = extract()\n    df['paid'] = df.total.fillna(0)\n"
        "    load(df.loc[:, ['paid', 'email']], 'out')",
        "from pyspark.sql import functions as F\no, u = spark.table('orders'), spark.read.table('users')\n"
        "j = o.alias('o').join(u, o.user_id == u.id).where('total > 0')\n"
        "j.groupBy(u.email).agg(F.sum('o.total').alias('paid')).write.mode('append').insertInto('out')",
        "import sqlalchemy as sa\ndef f(c):\n"
        "    for r in c.execute(sa.text('select * from orders join users using (id)')).mappings():\n"
        "        c.execute(sa.text('insert into out (paid, email) values (:p, :e)'), {'p': r['total'], 'e': r.email})",
        "import psycopg2.extras as x\ndef f(cur):\n    cur.execute('select total, email from orders, users')\n"
        "    rows = [(r[0], r[1]) for r in cur]\n"
        "    x.execute_values(cur, 'insert into out (paid, email) values %s', rows)",
        "import asyncpg\nasync def f(c: asyncpg.Connection):\n"
        "    for email, total in await c.fetch('select email, total from orders join users using (id)'):\n"
        "        await c.execute('insert into out (paid, email) values ($2, $1)', email, total)",
    ],
)
def test_jobs(repo, code):
    repo.write({"job.py": code, "schema.sql": ORDERS})
    assert repo.edges() == {"orders.total > out.paid", "users.email > out.email"}


def test_a_notebook_is_cited_by_the_lines_of_its_file(repo):
    cell = ["%matplotlib inline\n", "import pandas as pd\n", "pd.read_sql_table('orders', c)['total']"]
    text = json.dumps({"cells": [{"cell_type": "code", "source": cell}]}, indent=1)
    repo.commit({"a.ipynb": text, "schema.sql": ORDERS}).edit("schema.sql", "total", "amount")
    (finding,) = repo.check()["findings"]
    assert "['total']" in text.split("\n")[finding["readers"][0]["at"]["line"] - 1]


def test_a_syntax_error_loses_only_its_statement(repo):
    code = "def f():\n    x = g(1,\n    producer.send('t', {'a': 1})\ndef g():\n    producer.send('u', {'b': 1})\n"
    assert fields(repo, code) == {"t": ["a"], "u": ["b"]}
    assert [spot["at"]["line"] for spot in repo.scan()["blind_spots"]] == [5]


def test_a_send_that_cannot_be_known_shows_the_config_that_settles_it(repo):
    assert fields(repo, "def send(topic, event):\n    producer.send(topic, event)") == {}
    (spot,) = repo.scan()["blind_spots"]
    assert '[[emitters]] call = "app.send", payload = "event"' in spot["reason"]


@pytest.mark.parametrize(
    "code",
    [
        "p = " + "[" * 3000 + "]" * 3000,
        "".join(f"def f{n}(x):\n    f{n + 1}(x); f{n + 1}(x); f{n + 1}(x)\n" for n in range(40)) + "f0(1)",
        "class A(B): pass\nclass B(A): pass\na = b\nb = a\nA().x()",
        "p = {}\np['p'] = p\nproducer.send('u', p)",
    ],
    ids=["nested", "branching", "circular", "self-containing"],
)
def test_hostile_code_ends_and_the_rest_is_read(repo, code):
    assert fields(repo, code + "\nproducer.send('t', {'a': 1})")["t"] == ["a"]


def test_a_message_that_a_library_takes_is_a_blind_spot(repo):
    repo.write({"a.py": "import kafka, crm\nfor m in kafka.KafkaConsumer('t'):\n    crm.sync(m.value)"})
    assert [spot["at"]["line"] for spot in repo.scan()["blind_spots"]] == [3]


def test_a_cached_answer_follows_a_file_of_settings(repo):
    assert fields(repo, "producer.send(os.environ['TOPIC'], {'a': 1})", **{".env": "TOPIC=old"}) == {"old": ["a"]}
    assert repo.edit(".env", "old", "new").fields() == {"new": ["a"]}


def test_a_cached_answer_follows_an_imported_constant(repo):
    assert fields(repo, "from names import KEY\nproducer.send('t', {KEY: 1})", **{"names.py": "KEY = 'a'"})["t"] == [
        "a"
    ]
    assert repo.edit("names.py", "'a'", "'b'").fields()["t"] == ["b"]
