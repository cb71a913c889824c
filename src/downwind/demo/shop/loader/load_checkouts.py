import json
import os

import psycopg
from confluent_kafka import Consumer


def main():
    consumer = Consumer({"bootstrap.servers": os.environ["KAFKA_BROKERS"], "group.id": "loader"})
    consumer.subscribe(["checkout.completed"])
    with psycopg.connect(os.environ["WAREHOUSE_URL"], autocommit=True) as connection:
        while True:
            message = consumer.poll(1.0)
            if message is None:
                continue
            event = json.loads(message.value())
            connection.execute("insert into raw.checkouts (payload) values (%s)", (json.dumps(event),))
