create table orders (id bigint primary key, note text not null, total bigint not null);
