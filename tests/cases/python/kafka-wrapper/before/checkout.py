from bus import TOPIC, bus


def pay(order):
    fields = {"total": order.total}
    fields["user_id"] = order.user
    bus.publish(TOPIC, **fields)
