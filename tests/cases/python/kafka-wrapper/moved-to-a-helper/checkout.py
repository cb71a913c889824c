from bus import TOPIC, bus


def describe(order):
    fields = {"total": order.total}
    fields["user_id"] = order.user
    return fields


def pay(order):
    bus.publish(TOPIC, **describe(order))
