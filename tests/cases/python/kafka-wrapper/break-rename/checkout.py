from bus import TOPIC, bus


def pay(order):
    fields = {"total": order.total}
    fields["account_id"] = order.user
    bus.publish(TOPIC, **fields)
