from kafka import KafkaProducer


def pay(order):
    KafkaProducer().send("orders", {"user_id": order.user, "note": order.note})
