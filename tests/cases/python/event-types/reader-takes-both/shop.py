import json

import boto3

sqs = boto3.client("sqs")


def emit(kind, fields):
    sqs.send_message(QueueUrl="https://queue.example/1/orders", MessageBody=json.dumps({"type": kind, **fields}))


def pay(order):
    emit("paid", {"account_id": order.payer})


def refund(order):
    emit("refunded", {"user_id": order.owner})
