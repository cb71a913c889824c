-- The retention dashboard's headline, for each plan.
select
    plan,
    count(*) filter (where cancelled_at is not null) * 1.0 / count(*) as churn
from raw.subscriptions
group by plan
