create table orders (
  id int,
  user_id int,
  amount int,
  note text
);
