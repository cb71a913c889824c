select
    (payload->>'order_id')::bigint as order_id,
    (payload->>'user_id')::bigint as user_id,
    (payload->>'amount_cents')::bigint as amount_cents,
    payload->>'channel' as channel,
    (payload->>'completed_at')::timestamptz as completed_at
from {{ source('raw', 'checkouts') }}
