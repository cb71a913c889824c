select
    first_touch.channel,
    count(distinct checkouts.user_id) as buyers,
    sum(checkouts.amount_cents) / 100.0 as revenue
from {{ ref('stg_checkouts') }} as checkouts
join {{ ref('first_touch') }} as first_touch using (user_id)
group by first_touch.channel
