from kafka import KafkaProducer


def pay(order):
    KafkaProducer().send("orders", {"account_id": order.user, "note": order.note})
