create table raw.checkouts (
    loaded_at timestamptz not null default now(),
    payload jsonb not null
);

create table raw.payouts (
    account_id bigint not null,
    paid_on date not null,
    amount_cents bigint not null
);
