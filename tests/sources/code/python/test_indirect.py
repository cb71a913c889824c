"""Sends and reads behind tasks, threads and clients that are made late, and values that change behind a call."""

import pytest

SENDER = """import functools, json, threading
from celery import shared_task
from kafka import KafkaProducer
@shared_task
def send(body):
    KafkaProducer().send("orders", json.dumps(body))
"""
READER = (
    'import json\nfrom kafka import KafkaConsumer\nfor m in KafkaConsumer("orders"):\n    e = json.loads(m.value)\n    '
)
SENDS = {
    "task": 'def f(): send.delay({"old": 1})',
    "task with a list": 'def f(): send.apply_async(kwargs={"body": {"old": 1}}, countdown=3)',
    "thread": 'def f(): threading.Thread(target=send, args=({"old": 1},)).start()',
    "background": 'def f(tasks): tasks.add_task(send, {"old": 1})',
    "partial": 'def f(): functools.partial(send, {"old": 1})()',
    "handed client": 'def f(client): client.send("orders", value=json.dumps({"old": 1}))',
    "handler's result": 'import faststream.kafka\nbroker = faststream.kafka.KafkaBroker()\n@broker.publisher("orders")\ndef f(): return {"old": 1}',
    "class's client": """class Bus:
    client = None
    @classmethod
    def get(cls):
        if cls.client is None:
            cls.client = KafkaProducer()
        return cls.client
def f(): Bus.get().send("orders", json.dumps({"old": 1}))""",
    "class's topic": """class Event:
    topic: str
class Placed(Event):
    topic = "orders"
def f(): KafkaProducer().send(Placed().topic, json.dumps({"old": 1}))""",
}
READS = {
    "getter": 'import operator; operator.itemgetter("old")(e)',
    "format": '"{old}".format(**e)',
    "bound task": 'handle.delay(e)\n@shared_task(bind=True)\ndef handle(self, event):\n    event["old"]',
    "marshmallow": 'S().load(e)\nimport marshmallow as ma\nclass S(ma.Schema):\n    x = ma.fields.Int(required=True, data_key="old")',
    "serializer": 's = S(data=e); s.is_valid(); s.validated_data["old"]\nimport rest_framework as rf\nclass S(rf.serializers.Serializer): ...',
    "model": "Order.objects.create(**e)\nfrom django.db import models\nclass Order(models.Model):\n    old = models.TextField()",
}


@pytest.mark.parametrize("name", SENDS | READS)
def test_a_renamed_key(repo, name):
    producer = SENDER + 'def other(): send({"x": 1})\n' + SENDS.get(name, SENDS["task"])
    repo.commit({"p.py": producer, "c.py": READER + READS.get(name, 'e["old"]')}).edit("p.py", "old", "new")
    assert [line.split(" at ")[0] for line in repo.verdict()] == ["error field-removed orders.old"]


CONTRACT = """
    apiVersion: v3.1.0
    kind: DataContract
    id: orders
    version: 1.0.0
    status: active
    schema:
      - name: orders
        properties: [{name: at}]
"""
ORDER = "class Order:\n    created: object\n    settled: object\n"


@pytest.mark.parametrize(
    "value", ["order.created.isoformat()", "round(order.created, 2)", "order.created * 100", "f'{order.created}Z'"]
)
@pytest.mark.parametrize(("old", "new", "fails"), [("order.created", "order.settled", True), ("created", "made", False), (r"order", "sale", False)])  # fmt: skip
def test_an_attribute_inside_a_call_under_a_contract(repo, value, old, new, fails):
    code = f'{ORDER}def f(order):\n    send({{"at": {value}}})\n'
    repo.commit({"p.py": SENDER + code, "orders.odcs.yaml": CONTRACT}).write({"p.py": SENDER + code.replace(old, new)})
    assert [line.split(" at ")[0] for line in repo.verdict()] == ["error logic-changed orders.at"] * fails
