from bus import TOPIC, bus


def pay(order):
    fields = {"total": order.total}
    fields.update(order.extras())
    bus.publish(TOPIC, **fields)
