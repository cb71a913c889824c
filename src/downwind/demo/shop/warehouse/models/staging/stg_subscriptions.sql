select
    id as subscription_id,
    plan,
    started_at,
    cancelled_at is not null and reinstated_at is null as has_churned
from {{ source('raw', 'subscriptions') }}
