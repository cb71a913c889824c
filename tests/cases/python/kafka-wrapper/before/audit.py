import json

from kafka import KafkaConsumer

for message in KafkaConsumer("orders", value_deserializer=lambda raw: json.loads(raw)):
    print(message.value["user_id"])
