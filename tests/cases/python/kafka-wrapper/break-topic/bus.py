import json
import os

from confluent_kafka import Producer

TOPIC = os.environ.get("ORDERS_TOPIC", "orders.v2")


class Bus:
    def __init__(self):
        self._producer = Producer({})

    def publish(self, topic, **fields):
        self._producer.produce(topic, json.dumps({"version": 1, **fields}).encode())


bus = Bus()
