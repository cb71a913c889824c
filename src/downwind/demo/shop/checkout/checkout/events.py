from checkout.bus import publish

CHECKOUT_COMPLETED = "checkout.completed"


def checkout_completed(order):
    event = {
        "order_id": order.id,
        "user_id": order.account_id,
        "amount_cents": order.total_cents,
        "channel": order.channel,
        "completed_at": order.paid_at.isoformat(),
    }
    publish(CHECKOUT_COMPLETED, event)
