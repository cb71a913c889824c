select
    id as order_id,
    user_id,
    user_id as account_id,
    amount
from raw.orders
