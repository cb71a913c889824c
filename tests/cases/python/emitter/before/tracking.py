import vendor


def send_event(event):
    vendor.enqueue(event)
