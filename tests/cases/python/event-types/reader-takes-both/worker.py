import json

import boto3


def work():
    answer = boto3.client("sqs").receive_message(QueueUrl="https://queue.example/1/orders")
    for message in answer.get("Messages", []):
        event = json.loads(message["Body"])
        if event["type"] == "paid":
            print(event.get("account_id") or event.get("user_id"))
