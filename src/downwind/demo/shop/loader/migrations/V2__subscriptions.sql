create table raw.subscriptions (
    id bigint primary key,
    plan text not null,
    started_at timestamptz not null,
    cancelled_at timestamptz,
    reinstated_at timestamptz
);
