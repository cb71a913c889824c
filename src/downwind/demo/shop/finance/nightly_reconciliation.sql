-- Accounts whose checkouts and payouts differ on one day.
with sold as (
    select
        (payload->>'user_id')::bigint as account_id,
        sum((payload->>'amount_cents')::bigint) as amount_cents
    from raw.checkouts
    where (payload->>'completed_at')::date = '{{ ds }}'
    group by 1
)
select account_id, sold.amount_cents - payouts.amount_cents as gap_cents
from sold
join raw.payouts using (account_id)
where payouts.paid_on = '{{ ds }}' and sold.amount_cents <> payouts.amount_cents
