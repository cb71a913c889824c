from models import Order
from sqlalchemy import select


def totals(session):
    return [order.total for order in session.scalars(select(Order))]
