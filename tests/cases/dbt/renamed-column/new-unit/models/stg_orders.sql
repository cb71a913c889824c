select
    id as order_id,
    user_id,
    amount / 100 as amount
from raw.orders
