from shop.models import Order


def large():
    return Order.objects.filter(amount__gt=100)
