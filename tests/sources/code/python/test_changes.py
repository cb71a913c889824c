"""Ways to write a producer or a consumer. Renaming the key that is read fails, and renaming the other passes."""

import pytest

PRODUCER = """
    from kafka import KafkaProducer
    def pay(order):
        KafkaProducer().send("orders", {"user_id": order.user, "note": order.note})
"""
CONSUMER = """
    import json, kafka
    for message in kafka.KafkaConsumer("orders"):
        print(json.loads(message.value)["user_id"])
"""
PRODUCERS = {
    "injected": """
        import abc, json, confluent_kafka
        class Bus(abc.ABC):
            @abc.abstractmethod
            def publish(self, topic, event): ...
        class KafkaBus(Bus):
            def __init__(self, producer):
                self._producer = producer
            def publish(self, topic, event):
                self._producer.produce(topic=topic, value=json.dumps(event))
        class Checkout:
            def __init__(self, bus: Bus):
                self.bus = bus
            def pay(self, order):
                self.bus.publish("orders", {"user_id": order.user, "note": order.note})
    """,
    "lazy client": """
        import json, kafka
        _client = None
        def client():
            global _client
            if _client is None:
                _client = kafka.KafkaProducer(value_serializer=lambda v: json.dumps(v).encode())
            return _client
        def send(payload, topic="orders"):
            try:
                client().send(topic, value=payload).get(timeout=1)
            except Exception:
                pass
        def notify(payload):
            payload["at"] = 1
            send(payload)
        def pay(order):
            notify(dict(user_id=order.user, note=order.note))
    """,
    "event knows its topic": """
        import dataclasses, json, typing, aiokafka
        @dataclasses.dataclass
        class Paid:
            TOPIC: typing.ClassVar[str] = "orders"
            user_id: int
            note: str
            def to_dict(self):
                return dataclasses.asdict(self)
        class Client:
            producer: aiokafka.AIOKafkaProducer | None = None
            async def start(self):
                self.producer = aiokafka.AIOKafkaProducer()
            async def emit(self, event):
                await self.producer.send_and_wait(event.TOPIC, json.dumps(event.to_dict()).encode())
        async def pay(request):
            await request.app.client.emit(Paid(1, ""))
    """,
    "batch": """
        import json, confluent_kafka
        def rows(orders):
            for order in orders:
                yield {"user_id": order[0], "note": order[1]}
        def main(orders):
            events = []
            for row in rows(orders):
                events.append(row)
            producer = confluent_kafka.Producer({})
            for event in events:
                producer.produce("orders", key="k", value=json.dumps(event, default=str).encode("utf-8"))
    """,
    "row of a query": """
        import json, kafka, psycopg2
        def main(connection):
            with connection.cursor() as cursor:
                cursor.execute("select a as user_id, b as note from things")
                for row in cursor.fetchall():
                    kafka.KafkaProducer().send("orders", json.dumps(dict(row)))
    """,
    "serializer": """
        import kafka
        from rest_framework import serializers
        class Paid(serializers.Serializer):
            user_id = serializers.IntegerField()
            note = serializers.CharField()
        def pay(order):
            kafka.KafkaProducer().send("orders", Paid(order).data)
    """,
}
CONSUMERS = {
    "attribute": """
        import json, kafka
        class Worker:
            def __init__(self):
                self.consumer = kafka.KafkaConsumer("orders")
            def run(self):
                for message in self.consumer:
                    self.take(json.loads(message.value.decode("utf-8")))
            def take(self, event):
                print(event.get("user_id"))
    """,
    "callback": """
        import json, confluent_kafka
        def consume(topics, handler):
            consumer = confluent_kafka.Consumer({})
            consumer.subscribe(topics)
            while True:
                if (message := consumer.poll()) is not None:
                    handler(json.loads(message.value()))
        def paid(event):
            print(event["user_id"])
        if __name__ == "__main__":
            consume(["orders"], paid)
    """,
    "generator and table of handlers": """
        import json, aiokafka
        async def events():
            async for message in aiokafka.AIOKafkaConsumer("orders"):
                yield json.loads(message.value)
        def paid(user_id, **others): pass
        HANDLERS = {"paid": paid}
        async def main():
            async for event in events():
                handler = HANDLERS.get(event.get("kind"))
                if handler:
                    handler(**event)
    """,
    "batches and a model": """
        import kafka, pydantic
        class Paid(pydantic.BaseModel):
            user: int = pydantic.Field(validation_alias="user_id")
        def main():
            consumer = kafka.KafkaConsumer()
            consumer.subscribe(topics=["orders"])
            for partition, messages in consumer.poll(100).items():
                for message in messages:
                    Paid.model_validate_json(message.value)
    """,
    "two topics": """
        import json, kafka
        for message in kafka.KafkaConsumer("orders", "mails"):
            event = json.loads(message.value)
            if message.topic == "mails":
                print(event["note"])
            elif message.topic == "orders":
                print(event["user_id"])
    """,
    "match": """
        import json, kafka
        for message in kafka.KafkaConsumer("orders"):
            match json.loads(message.value):
                case {"user_id": user}:
                    print(user)
    """,
    "frame": """
        import json, kafka, pandas
        rows = [json.loads(message.value) for message in kafka.KafkaConsumer("orders")]
        print(pandas.DataFrame(rows).user_id.nunique())
    """,
    "faststream": """
        from faststream.kafka import KafkaBroker
        broker = KafkaBroker()
        @broker.subscriber("orders")
        async def paid(event: dict):
            print(event["user_id"])
    """,
    "orm": """
        import json, kafka
        from django.db import models
        class Sale(models.Model):
            buyer = models.IntegerField()
        def main():
            for message in kafka.KafkaConsumer("orders"):
                event = json.loads(message.value)
                Sale.objects.update_or_create(id=1, defaults={"buyer": int(event["user_id"])})
    """,
}
PAIRS = {name: (code, CONSUMER) for name, code in PRODUCERS.items()}
PAIRS |= {name: (PRODUCER, code) for name, code in CONSUMERS.items()}


@pytest.mark.parametrize("name", PAIRS)
def test_only_the_key_that_is_read_breaks(repo, name):
    repo.commit(dict(zip(("shop/pay.py", "audit/work.py"), PAIRS[name], strict=True)))
    report = repo.edit("shop/pay.py", "note", "remark").check()
    assert (report["findings"], report["blind_spots"]) == ([], [])
    (finding,) = repo.edit("shop/pay.py", "user_id", "account_id").check()["findings"]
    assert (finding["level"], finding["asset"], finding["field"]) == ("error", "kafka:orders", "user_id")
    assert {reader["at"]["path"] for reader in finding["readers"]} == {"audit/work.py"}


@pytest.mark.parametrize(
    "read",
    [
        "print(e.get('account_id', e.get('user_id')))",
        "print(e['account_id'] if 'account_id' in e else e['user_id'])",
        "print(e.get('user_id') or e['account_id'])",
        "try: u = e['user_id']\n    except KeyError: u = e['account_id']",
        "u = e.get('account_id')\n    if u is None:\n        u = e.get('user_id')",
        "P(**e)",
    ],
)
def test_a_reader_that_takes_either_name_survives_the_rename(repo, read):
    consumer = (
        "import json, kafka\nfrom pydantic import BaseModel, Field, AliasChoices\nclass P(BaseModel):\n"
        "    u: int = Field(validation_alias=AliasChoices('account_id', 'user_id'))\n"
        f"for m in kafka.KafkaConsumer('orders'):\n    e = json.loads(m.value)\n    {read}"
    )
    repo.commit({"pay.py": PRODUCER, "work.py": consumer})
    assert repo.edit("pay.py", "user_id", "account_id").verdict() == []
    assert len(repo.edit("pay.py", '"account_id": order.user, ', "").verdict()) == 1


MODEL = """
    from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column
    class Base(DeclarativeBase): pass
    class Order(Base):
        __tablename__ = "orders"
        id: Mapped[int] = mapped_column(primary_key=True)
        total: Mapped[int]
"""
MIGRATION = "create table orders (id int primary key, total int not null)"


def test_a_column_that_only_the_model_loses_is_reported_on_the_models_line(repo):
    repo.commit({"m.py": MODEL, "db/V1__a.sql": MIGRATION, "q.sql": "select total from orders"})
    assert (
        repo.edit("m.py", "total:", "amount:").verdict()[0]
        == "error field-removed public.orders.total at m.py:6 <- q q.sql:1"
    )


def test_a_model_that_is_deleted_with_no_migration(repo):
    repo.commit({"m.py": MODEL, "db/V1__a.sql": MIGRATION, "q.sql": "select total from orders"})
    assert repo.write({"m.py": None, "moved.py": MODEL}).verdict() == []
    assert repo.write({"moved.py": None}).verdict() == ["error asset-removed public.orders at m.py:3 <- q q.sql:1"]
    assert repo.write({"q.sql": None}).verdict() == ["warning migration-missing public.orders at m.py:3"]


def test_names_from_a_star_import_of_a_library(repo):
    producer = """
        import json
        from kafka import *
        KafkaProducer().send("orders", json.dumps({"user_id": 1}).encode())
    """
    job = """
        from pyspark.sql.functions import *
        from pyspark.sql.types import *
        schema = StructType([StructField("user_id", IntegerType())])
        rows = spark.readStream.format("kafka").option("subscribe", "orders").load()
        rows.select(from_json(col("value").cast("string"), schema).alias("d")).select("d.*").writeStream.toTable("lake.o")
    """
    (finding,) = (
        repo.commit({"p.py": producer, "job.py": job}).edit("p.py", "user_id", "account_id").check()["findings"]
    )
    assert (finding["field"], finding["readers"][0]["at"]["line"]) == ("user_id", 3)


def test_a_select_from_a_table_that_is_named_at_run_time(repo):
    job = """
        import pandas as pd
        from sqlalchemy import MetaData, Table
        def load(name, engine):
            return pd.read_sql_query(Table(name, MetaData(), autoload_with=engine).select(), engine)
    """
    assert all("failed" not in spot["reason"] for spot in repo.write({"job.py": job}).scan()["blind_spots"])
