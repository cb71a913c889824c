create table orders (
  id bigint primary key,
  user_id bigint not null,
  amount numeric(12, 2) not null,
  status varchar(32) not null,
  email text,
  coupon text,
  created_at timestamptz not null,
  internal_note text
);
