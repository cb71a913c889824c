import json
import os

from confluent_kafka import Producer

producer = Producer({"bootstrap.servers": os.environ["KAFKA_BROKERS"]})


def publish(topic, event):
    producer.produce(topic, value=json.dumps(event).encode())
