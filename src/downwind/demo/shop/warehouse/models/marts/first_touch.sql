select distinct on (user_id)
    user_id,
    channel,
    completed_at as first_order_at
from {{ ref('stg_checkouts') }}
order by user_id, completed_at
