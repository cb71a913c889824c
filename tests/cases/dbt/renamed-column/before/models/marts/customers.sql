select
    user_id,
    sum(amount) as revenue
from {{ ref('stg_orders') }}
group by 1
