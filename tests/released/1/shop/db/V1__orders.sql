create table orders (id bigint primary key, user_id bigint, total numeric, placed_at timestamp, note text, state text);
